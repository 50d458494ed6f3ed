"""The host, as one request sees it through the plug-in."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from math import ceil, floor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.bridge.server import Conversation
from twinshutter.bridge.store import Store
from twinshutter.errors import InputError
from twinshutter.frame import Window, reframed
from twinshutter.hosts.parameters import SAMPLES_IN_A_FRAME
from twinshutter.hosts.protocol import packed, text_of, unpacked
from twinshutter.io.half import HALF_MAX, to_half
from twinshutter.limits import require_size

_FAR = 2.0**31  # what hosts write for an edge at infinity


@dataclass(frozen=True)
class Clip:
    frames: range
    aspect: float  # of a pixel


@dataclass(frozen=True, eq=False)
class Picture:
    window: Window  # in the host's pixels at this render scale, with y down
    channels: int
    digest: str
    codes: NDArray[Any] | None  # in the host's type; None where they were not asked for


class Host:
    def __init__(self, conversation: Conversation, pictures: Store[NDArray[Any]]) -> None:
        self._conversation, self._pictures = conversation, pictures
        self._clips: dict[str, Clip | None] = {}

    def clip(self, name: str) -> Clip | None:
        if name not in self._clips:
            self._clips[name] = None
            for field in self._conversation.ask("clip", name):
                first, last, aspect = (min(max(value, -_FAR), _FAR) for value in unpacked(field, 3))
                frames = range(ceil(first), max(floor(last), ceil(first)) + 1)
                self._clips[name] = Clip(frames, aspect if aspect > 0 else 1)
        return self._clips[name]

    def region(self, name: str, numbers: Iterable[int], scale: tuple[float, float]) -> Window:
        """The pixels that hold all those frames at a render scale."""
        clip, [field] = self.clip(name), self._conversation.ask("regions", name, packed(numbers))
        across = scale[0] / (clip.aspect if clip else 1)
        corners = np.frombuffer(field).reshape(-1, 4).clip(-_FAR, _FAR) * (across, scale[1], across, scale[1])
        return reduce(Window.__or__, map(_window, corners.tolist()))

    def sample(self, name: str, frames: range) -> NDArray[np.float64]:
        run = frames.start, 1 / SAMPLES_IN_A_FRAME, len(frames) * SAMPLES_IN_A_FRAME
        [field] = self._conversation.ask("sample", name, packed(run))
        return np.frombuffer(field)

    def fetch(self, name: str, number: int, with_codes: bool = True) -> Picture | None:
        """Pixels cross only if they are not here already."""
        if not (answer := self._conversation.ask("fetch", name, packed([number]))):
            return None
        window, channels, kind = _layout(*answer[:3])
        require_size(f"The {name} input", window.width, window.height, channels)
        digest = f"{answer[3].hex()} {window} {channels} {kind}"
        codes = self._pictures.get(digest) if with_codes else None
        if with_codes and codes is None:
            [place] = self._conversation.ask("copy")
            codes = np.ndarray((window.height, window.width, channels), kind, self._conversation.block(place)).copy()
            self._conversation.tell("release")
            self._pictures.put(digest, codes, codes.nbytes)
        return Picture(window, channels, digest, codes)

    def deliver(self, placed: Callable[[Window], tuple[Pixels, Window]]) -> None:
        """`placed` gets the output's region of definition, and gives one, three or four channels and their window."""
        *layout, region, place = self._conversation.ask("output")
        wanted, channels, kind = _layout(*layout)
        pixels, window = placed(_window(unpacked(region, 4)))
        pixels = reframed(pixels, window, wanted)
        target = np.ndarray((wanted.height, wanted.width, channels), kind, self._conversation.block(place))
        if channels == 1 or pixels.shape[2] == channels:
            target[:] = _coded(pixels[..., -channels:], kind)
            return
        target[..., :3] = _coded(pixels[..., :3], kind)
        target[..., 3:] = _coded(np.ones((1, 1, 1), np.float32), kind)


def _window(corners: Iterable[float]) -> Window:
    """From a host's left, bottom, right and top."""
    left, bottom, right, top = corners
    x, y = floor(left + 1e-6), floor(1e-6 - top)
    return Window(x, y, max(ceil(right - 1e-6) - x, 0), max(ceil(-bottom - 1e-6) - y, 0))


def _layout(corners: bytes, channels: bytes, kind: bytes) -> tuple[Window, int, str]:
    if kind not in (b"uint8", b"uint16", b"float16", b"float32"):
        raise InputError("The host's pixels are of an unknown type. Give the node floats.")
    return _window(unpacked(corners, 4)), int(unpacked(channels, 1)[0]), text_of(kind)


def _coded(pixels: Pixels, kind: str) -> NDArray[Any]:
    if kind == "float32" or not pixels.size:
        return pixels
    if kind == "float16":
        return to_half(np.where(np.isinf(pixels), pixels, pixels.clip(-HALF_MAX, HALF_MAX)))
    return np.asarray(np.fmin(np.fmax(pixels, 0), 1) * np.iinfo(kind).max + 0.5)
