"""Where a job writes, and what it may replace there."""

import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

from twinshutter.errors import OutputError, UsageError
from twinshutter.io.pattern import FilePattern
from twinshutter.io.source import Source
from twinshutter.render.header import is_own_render, is_wreck


def output_pattern(output: str | os.PathLike[str]) -> FilePattern:
    pattern = FilePattern.parse(output)
    if pattern is None or not pattern.suffix.lower().endswith(".exr"):
        raise UsageError(f"{os.fspath(output)} is not an EXR sequence. Name one such as out.####.exr.")
    return pattern


def check_destination(
    pattern: FilePattern, frames: Iterable[int], sources: Sequence[Source], overwrite: bool, resume: bool
) -> None:
    for source in sources:
        if source.pattern and _same_sequence(source.pattern, pattern):
            raise UsageError(f"{pattern} names the source, which is never overwritten. Choose another name.")
    existing = [path for path in map(pattern.path, frames) if os.path.lexists(path)]
    refuse_sources(existing, sources)
    for path in existing:
        check_replaceable(path, lambda file: is_own_render(file) or (resume and is_wreck(file)), overwrite)


def check_replaceable(path: Path, is_ours: Callable[[Path], bool], overwrite: bool) -> None:
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where a folder is forbidden)
        raise OutputError(f"{path} is a folder. Choose another name.")
    if os.path.lexists(path) and not overwrite and not is_ours(path):
        raise OutputError(f"{path} exists, and is not a render of ours. Choose another name, or pass --overwrite.")


def refuse_sources(paths: Sequence[Path], sources: Sequence[Source], other_inputs: Iterable[Path] = ()) -> None:
    """Compares the files themselves, so that links and other spellings of a path are caught."""
    files = chain(other_inputs, *(source.files() for source in sources))
    source_files = set(map(_identity, files)) - {None} if paths else set()
    for path in paths:
        if _identity(path) in source_files:
            raise UsageError(f"{path} is a source file, which is never overwritten. Choose another name.")


def make_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise OutputError(f"{folder} cannot be written to: {cause}. Choose another folder.") from error


def _same_sequence(one: FilePattern, other: FilePattern) -> bool:
    """Padding does not count: new frames beside the source's would be read as part of it."""
    same_name = (one.prefix, one.suffix) == (other.prefix, other.suffix)
    return same_name and os.path.realpath(one.folder) == os.path.realpath(other.folder)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
