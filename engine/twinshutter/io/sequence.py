"""Footage as one image file for each frame."""

from contextlib import suppress
from pathlib import Path

from twinshutter.errors import InputError
from twinshutter.frame import Header, Window
from twinshutter.io.checksum import file_digest
from twinshutter.io.image import check_complete, read_header, read_image
from twinshutter.io.metadata import frame_rate
from twinshutter.io.pattern import EXR_SUFFIXES, FilePattern
from twinshutter.io.source import Source, StoredFrame
from twinshutter.limits import MOST_FRAMES


class SequenceSource(Source):
    """A subclass reads another kind of file by replacing `_read_header`, `_read_file` and `_check_complete`."""

    def __init__(self, paths: dict[int, Path], pattern: FilePattern | None = None) -> None:
        self._paths = paths
        self._first = paths[min(paths)]
        self._kind = self._first.suffix.lower()
        self.name = str(pattern or self._first)
        self.pattern = pattern
        self.frames = range(min(paths), max(paths) + 1)
        if self.frames[MOST_FRAMES:]:
            raise InputError(
                f"{self.name} runs from frame {min(paths)} to {max(paths)}, and the limit is {MOST_FRAMES:,} frames. "
                "Move the stray files away."
            )
        self.header = self._read_header(self._first)
        self.rate = frame_rate(self.header)
        if self._kind in (".dpx", ".cin"):
            self.default_colorspace = "cineon"
            self.premultiplied = False  # a film scan's fourth channel is a matte of its own

    def read(self, number: int) -> StoredFrame:
        stored = self._read_file(self._path(number))
        self._require_like_first(number, stored.header)
        return stored

    def digest(self, number: int) -> str:
        return file_digest(self._path(number))

    def name_of(self, number: int) -> str:
        return str(self._path(number))

    def header_of(self, number: int) -> Header:
        header = self._read_header(self._path(number))
        self._require_like_first(number, header)
        return header

    def has(self, number: int) -> bool:
        return number in self._paths

    def check(self, number: int) -> None:
        super().check(number)
        self._check_complete(self._path(number))

    def canvas(self) -> Window:
        window = self.header.data_window
        if self._has_windows:
            for number in self._paths:
                with suppress(InputError):  # a damaged frame stops only the jobs that need it
                    window |= self.header_of(number).data_window
        return window

    def files(self) -> list[Path]:
        return list(self._paths.values())

    def _read_header(self, path: Path) -> Header:
        return read_header(path)

    def _read_file(self, path: Path) -> StoredFrame:
        return read_image(path)

    def _check_complete(self, path: Path) -> None:
        check_complete(path)

    @property
    def _has_windows(self) -> bool:
        return self._kind in EXR_SUFFIXES

    def _path(self, number: int) -> Path:
        return self._paths.get(number) or (self.pattern.path(number) if self.pattern else self._first)

    def _require_like_first(self, number: int, header: Header) -> None:
        for found, expected in zip(self._traits(header), self._traits(self.header), strict=True):
            if found != expected:
                raise InputError(
                    f"{self._path(number)} {found}, but {self._first.name} {expected}. Replace the odd frame."
                )

    def _traits(self, header: Header) -> tuple[str, ...]:
        """What all frames of a take must share."""
        types = "/".join(sorted({channel.type for channel in header.channels}))
        return (
            f"is {header.display_window}",
            f"has the channels {', '.join(header.names)}",
            f"has {len(header.parts) or 1} part{'s' * bool(header.parts)}",
            "" if self._has_windows else f"holds {header.data_window} {types} pixels",
        )
