"""Footage under other frame numbers."""

from pathlib import Path

from twinshutter.frame import Header, Window
from twinshutter.io.source import Source, StoredFrame


class Renumbered(Source):
    def __init__(self, source: Source, shift: int) -> None:
        """`shift` is added to each number."""
        self._source, self.shift = source, shift
        self.frames = range(source.frames.start + shift, source.frames.stop + shift)
        self.name, self.header, self.rate = source.name, source.header, source.rate
        self.pattern, self.camera = source.pattern, source.camera
        self.default_colorspace, self.premultiplied = source.default_colorspace, source.premultiplied

    def read(self, number: int) -> StoredFrame:
        return self._source.read(number - self.shift)

    def digest(self, number: int) -> str:
        return self._source.digest(number - self.shift)

    def name_of(self, number: int) -> str:
        return self._source.name_of(number - self.shift)

    def header_of(self, number: int) -> Header:
        return self._source.header_of(number - self.shift)

    def has(self, number: int) -> bool:
        return self._source.has(number - self.shift)

    def check(self, number: int) -> None:
        self._source.check(number - self.shift)

    def canvas(self) -> Window:
        return self._source.canvas()

    def files(self) -> list[Path]:
        return self._source.files()
