"""Choosing the reader for what a user names."""

import os
from pathlib import Path
from typing import TypeAlias

from twinshutter.errors import InputError
from twinshutter.io.arrays import Arrays, ArraySource
from twinshutter.io.pattern import IMAGE_SUFFIXES, FilePattern
from twinshutter.io.sequence import SequenceSource
from twinshutter.io.source import Source

Footage: TypeAlias = str | os.PathLike[str] | Arrays

_RAW_SUFFIXES = (".dng", ".raw12")  # FFmpeg would take a DNG's thumbnail for a movie


def open_source(footage: Footage, first_frame: int = 1) -> Source:
    """Opens a pattern, a folder, a movie, one image, or arrays. Only arrays are numbered from `first_frame`."""
    if not isinstance(footage, str | os.PathLike):
        return ArraySource(footage, first_frame)
    path = Path(footage)
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises where a folder is forbidden)
        return _open_file(path)
    pattern = FilePattern.in_folder(path) if os.path.isdir(path) else FilePattern.parse(path)  # noqa: PTH112
    if pattern is None:
        raise InputError(f"{path} does not exist. Name a movie, a folder, or a sequence such as plate.####.exr.")
    paths = pattern.existing()
    if not paths:
        raise InputError(f"{path} matches no files. Check the name and the padding.")
    return SequenceSource(paths, pattern)


def _open_file(path: Path) -> Source:
    if path.suffix.lower() in (*IMAGE_SUFFIXES, *_RAW_SUFFIXES):
        numbered = FilePattern.of_file(path)
        return SequenceSource({numbered[1] if numbered else 1: path})
    from twinshutter.io.movie import MovieSource  # importing PyAV takes a tenth of a second

    return MovieSource(path)
