"""Writing a file so that its final name never holds a part of it."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from twinshutter.errors import OutputError

_ABANDONED = 3600  # seconds without a change, with room for unlike clocks


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields an empty hidden file beside `path`, which takes that name only if the block succeeds."""
    partial = path.with_name(f".twinshutter-{secrets.token_hex(8)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(exist_ok=False)
        yield partial
        # A machine that dies must not lose the old content before it has the new. Waiting so for every new frame would
        # hold a job to the disk's pace, and a frame's checksum shows such a loss.
        if os.path.lexists(path):
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror or error
        raise OutputError(f"{path} cannot be written: {cause}. Check the folder and its free space.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def remove_abandoned(folder: Path) -> None:
    """Deletes the hidden files that killed writers left."""
    for partial in folder.glob(".twinshutter-*.partial"):
        with suppress(OSError):
            if partial.stat().st_mtime < time.time() - _ABANDONED:
                partial.unlink()
