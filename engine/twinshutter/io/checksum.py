"""Digests of files, and a checksum that an EXR carries of its own bytes."""

from pathlib import Path
from typing import BinaryIO

import xxhash

from twinshutter.errors import unreadable

CHECKSUM, BLANK = "twinshutter:checksum", "0" * 32  # a header gets the blank, and `seal` fills it in

_LABEL = f"{CHECKSUM}\0string\0".encode() + len(BLANK).to_bytes(4, "little")  # as EXR stores the attribute
_BLOCK = 1 << 18  # bytes


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return _digest(file, b"")
    except OSError as error:
        raise unreadable(path, error) from error


def seal(path: Path) -> None:
    with path.open("r+b") as file:
        place, _, digest = _measure(file)
        file.seek(place)
        file.write(digest)


def is_intact(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            _, stored, digest = _measure(file)
    except OSError:
        return False
    return stored == digest


def _measure(file: BinaryIO) -> tuple[int, bytes, bytes]:
    """Where the checksum stands, what it says, and the digest of every other byte."""
    head = b""
    while _LABEL not in head:
        if not (block := file.read(max(len(head), 4096))):
            raise OSError("it has no checksum")
        head += block
    place = file.seek(head.index(_LABEL) + len(_LABEL))
    return place, file.read(len(BLANK)), _digest(file, head[:place]).encode()


def _digest(file: BinaryIO, start: bytes) -> str:
    digest = xxhash.xxh3_128(start)
    while block := file.read(_BLOCK):
        digest.update(block)
    return digest.hexdigest()
