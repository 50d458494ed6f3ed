"""The files that a node reads by itself."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import cast

import numpy as np

from twinshutter.bridge.store import Store
from twinshutter.frame import Channel, Header
from twinshutter.io.opening import open_source
from twinshutter.io.pattern import IMAGE_SUFFIXES, RAW_SUFFIXES, FilePattern
from twinshutter.io.renumbered import Renumbered
from twinshutter.io.source import Codes, Source, StoredFrame

opened: Store[Source] = Store(16)


def sequence_of(name: str | Path) -> Path:
    """A numbered file stands for its sequence: file dialogs pick one, and some hosts put in the current frame."""
    path = Path(name)
    numbered = path.suffix.lower() in IMAGE_SUFFIXES | RAW_SUFFIXES and not FilePattern.parse(path)
    return Path(str(found[0])) if numbered and (found := FilePattern.of_file(path)) else path


def open_files(name: str | Path, raw_size: tuple[int, int] | None = None) -> Source:
    """The same object for as long as no file comes or goes, since opening looks at every one."""
    path = sequence_of(name)
    key = path, raw_size, stamp(path if path.exists() else path.parent)
    if not (source := opened.get(key)):
        source = open_source(path, raw_size=raw_size)
        source.canvas = cache(source.canvas)  # type: ignore[method-assign]
        opened.put(key, source)
    return source


def stamp(path: Path) -> str:
    """Changes whenever the file does, without reading it."""
    with suppress(OSError):
        status = path.stat()
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return "absent"


class FileSource(Renumbered):
    """Files as a node sees them: under the host's frame numbers, and with stamps for digests."""

    def digest(self, number: int) -> str:
        return stamp(Path(self.name_of(number) if self.pattern else self.name))


class PlateSource(FileSource):
    """Without the layers that a host cannot show. The channel after the beauty stays, since it limits ringing."""

    def __init__(self, source: Source, shift: int, within: range) -> None:
        super().__init__(source, shift)
        names = source.header.names
        alpha = [names.index("A")] if "A" in names else []
        self._kept = sorted({*range(min(source.header.beauty + 1, len(names))), *alpha})
        self.header = self._narrowed(source.header)
        self.first = self.frames[0]  # of the files, of which the host may show only some
        self.frames = range(max(self.frames.start, within.start), min(self.frames.stop, within.stop))

    def read(self, number: int) -> StoredFrame:
        stored = super().read(number)
        whole = len(self._kept) == stored.codes.shape[2]
        codes = stored.codes if whole else cast(Codes, np.take(stored.codes, self._kept, axis=2))
        return StoredFrame(self._narrowed(stored.header), codes)

    def header_of(self, number: int) -> Header:
        return self._narrowed(super().header_of(number))

    def _narrowed(self, header: Header) -> Header:
        kept = [header.channels[index] for index in self._kept]
        others = (channel if channel.name == "A" else Channel("other") for channel in kept[header.beauty :])
        return replace(header, channels=(*kept[: header.beauty], *others), parts=())
