"""Writing a file so that its final name never holds a part of it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from twinshutter.errors import OutputError


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields an empty hidden file beside `path`, which takes that name only if the block succeeds."""
    partial = path.with_name(f".twinshutter-{secrets.token_hex(8)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(exist_ok=False)
        yield partial
        partial.replace(path)
    except OSError as error:
        cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror or error
        raise OutputError(f"{path} cannot be written: {cause}. Check the folder and its free space.") from error
    finally:
        with suppress(OSError):
            partial.unlink()
