"""Choosing the reader for what a user names."""

import os
from pathlib import Path
from typing import TypeAlias

from twinshutter.errors import InputError
from twinshutter.io.arrays import Arrays, ArraySource
from twinshutter.io.pattern import IMAGE_SUFFIXES, RAW_SUFFIXES, FilePattern
from twinshutter.io.raw12 import Raw12Source
from twinshutter.io.sequence import SequenceSource
from twinshutter.io.source import Source

Footage: TypeAlias = str | os.PathLike[str] | Arrays | Source


def open_source(footage: Footage, first_frame: int = 1, raw_size: tuple[int, int] | None = None) -> Source:
    """Opens a pattern, a folder, a movie, one image, or arrays.

    Only arrays are numbered from `first_frame`, and only raw12 files need `raw_size`, their width and height.
    """
    if isinstance(footage, Source):
        return footage
    if not isinstance(footage, str | os.PathLike):
        return ArraySource(footage, first_frame)
    path = Path(footage)
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises where a folder is forbidden)
        if path.suffix.lower() in IMAGE_SUFFIXES | RAW_SUFFIXES:
            numbered = FilePattern.of_file(path)
            return _open_sequence({numbered[1] if numbered else 1: path}, None, raw_size)
        from twinshutter.io.movie import MovieSource  # importing PyAV takes a tenth of a second

        return MovieSource(path)
    pattern = FilePattern.in_folder(path) if os.path.isdir(path) else FilePattern.parse(path)  # noqa: PTH112
    if pattern is None:
        raise InputError(f"{path} does not exist. Name a movie, a folder, or a sequence such as plate.####.exr.")
    paths = pattern.existing()
    if not paths:
        raise InputError(f"{path} matches no files. Check the name and the padding.")
    return _open_sequence(paths, pattern, raw_size)


def _open_sequence(paths: dict[int, Path], pattern: FilePattern | None, raw_size: tuple[int, int] | None) -> Source:
    suffix = paths[min(paths)].suffix.lower()
    if suffix == ".dng":
        from twinshutter.io.dng import DngSource  # only raw takes pay for importing LibRaw

        return DngSource(paths, pattern)
    if suffix == ".raw12":
        return Raw12Source(paths, pattern, raw_size)
    if suffix not in IMAGE_SUFFIXES:
        raise InputError(f"{pattern} is not an EXR, TIFF, DPX, PNG, JPEG, DNG or raw12 sequence. Convert it to one.")
    return SequenceSource(paths, pattern)
