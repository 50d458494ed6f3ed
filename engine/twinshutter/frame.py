"""A frame: its pixels, and the header that says what they mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np

from twinshutter.arrays import Pixels

ChannelType: TypeAlias = Literal["uint8", "uint16", "half", "float", "uint"]  # uint has 32 bits

_USUAL_NAMES = {1: "Y", 2: "YA", 3: "RGB"}


@dataclass(frozen=True)
class Window:
    """A rectangle of pixels; x right, y down."""

    x: int
    y: int
    width: int
    height: int

    def __or__(self, other: "Window") -> "Window":
        x, y = min(self.x, other.x), min(self.y, other.y)
        right = max(self.x + self.width, other.x + other.width)
        bottom = max(self.y + self.height, other.y + other.height)
        return Window(x, y, right - x, bottom - y)

    def __str__(self) -> str:
        size = f"{self.width}x{self.height}"
        return f"{size} at ({self.x}, {self.y})" if self.x or self.y else size

    def within(self, outer: "Window") -> tuple[slice, slice]:
        """The rows and columns of this window in an array that covers `outer`."""
        top, left = self.y - outer.y, self.x - outer.x
        return slice(top, top + self.height), slice(left, left + self.width)


@dataclass(frozen=True)
class Channel:
    name: str
    type: ChannelType = "float"  # as stored in a file


@dataclass(frozen=True)
class Part:
    """One part of a multi-part EXR."""

    channels: Mapping[str, str]  # from a channel's name in the frame to its name in the part
    data_window: Window
    metadata: Mapping[str, object]  # its name and view; all of its attributes, unless it holds the beauty


@dataclass(frozen=True)
class Header:
    channels: tuple[Channel, ...]
    data_window: Window
    display_window: Window
    colorspace: str | None = None  # None where nothing says
    metadata: Mapping[str, object] = field(default_factory=dict)  # under OpenImageIO's attribute names
    parts: tuple[Part, ...] = ()  # in the file's order; none for a single-part file

    @classmethod
    def of_shape(cls, shape: tuple[int, ...], channel_type: ChannelType = "float") -> "Header":
        """The header of a bare (height, width, channels) array: Y, YA, RGB or RGBA, then numbered channels."""
        height, width, count = shape
        names = _USUAL_NAMES.get(count) or [*"RGBA", *(f"channel{index}" for index in range(4, count))]
        window = Window(0, 0, width, height)
        return cls(tuple(Channel(name, channel_type) for name in names), window, window)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.channels)

    @property
    def beauty(self) -> int:
        """How many of the first channels are the picture: 3 for colour, else 1."""
        initials = [name.rpartition(".")[2][:1].upper() for name in self.names[:3]]
        return 3 if initials == ["R", "G", "B"] else 1

    def covering(self, other: "Header") -> "Header":
        """This header, with data windows that also cover those of another frame of the take."""
        pairs = zip(self.parts, other.parts, strict=True)
        parts = tuple(replace(own, data_window=own.data_window | part.data_window) for own, part in pairs)
        return replace(self, data_window=self.data_window | other.data_window, parts=parts)


@dataclass(frozen=True, eq=False)
class Frame:
    header: Header
    pixels: Pixels  # covers the data window

    @classmethod
    def of(cls, pixels: Pixels, channel_type: ChannelType = "float") -> "Frame":
        """A frame from a bare array. Integer types store 0 to 1 over their whole range."""
        pixels = np.atleast_3d(pixels)
        return cls(Header.of_shape(pixels.shape, channel_type), pixels)

    def channel(self, name: str) -> Pixels:
        return self.pixels[..., self.header.names.index(name)]


def reframed(pixels: Pixels, window: Window, wanted: Window) -> Pixels:
    """Pixels that cover `window`, cropped and padded with black to cover `wanted`. The result may be a view."""
    both = window | wanted
    if both != window:
        padded = np.zeros((both.height, both.width, pixels.shape[2]), np.float32)
        padded[window.within(both)] = pixels
        pixels = padded
    return pixels[wanted.within(both)]
