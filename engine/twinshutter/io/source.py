"""What every kind of footage offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from twinshutter.frame import Header, Window
from twinshutter.io.pattern import FilePattern

Codes: TypeAlias = NDArray[np.uint8] | NDArray[np.uint16] | NDArray[np.float32]  # (height, width, channels)


@dataclass(frozen=True, eq=False)
class StoredFrame:
    """A frame before decoding. Integers of fewer bits than their type are stretched over its whole range."""

    header: Header
    codes: Codes


@dataclass(frozen=True)
class Camera:
    """What a raw take says about its sensor. The fields are named after the settings that overrule them."""

    cfa: str | None
    black: float
    white: float
    white_balance: tuple[float, ...] | None = None
    camera_matrix: tuple[float, ...] | None = None


class Source(ABC):
    """Numbered frames. Every method may be called from any thread."""

    name: str
    frames: range  # first to last; a sequence may have gaps
    header: Header  # of the first frame
    rate: Fraction | None = None  # frames a second
    pattern: FilePattern | None = None
    camera: Camera | None = None
    default_colorspace = "srgb_rec709_scene"  # of untagged integers
    premultiplied = True  # whether stored colour is multiplied by alpha, unless a header says otherwise

    @abstractmethod
    def read(self, number: int) -> StoredFrame: ...

    @abstractmethod
    def digest(self, number: int) -> str:
        """Of what a frame is read from. It changes whenever the frame may have."""

    def name_of(self, number: int) -> str:
        return f"{self.name}, frame {number}"

    def header_of(self, number: int) -> Header:
        return self.header

    def has(self, number: int) -> bool:
        return number in self.frames

    def check(self, number: int) -> None:
        """Raises InputError for whatever is wrong with a frame and is cheaper to find than reading it."""
        self.header_of(number)

    def canvas(self) -> Window:
        """A window that holds every frame's data window."""
        return self.header.data_window

    def files(self) -> list[Path]:
        return []
