"""Footage as a movie file, read through PyAV."""

import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import numpy as np
import xxhash

from twinshutter.backends import thread_count
from twinshutter.errors import InputError
from twinshutter.frame import Header
from twinshutter.io.metadata import TIMECODE_TEXT
from twinshutter.io.source import Codes, Source, StoredFrame
from twinshutter.io.video_pixels import rgb_codes
from twinshutter.limits import MOST_FRAMES, require_size
from twinshutter.timing.rates import standard_rate

# The keys are the code points of ITU-T H.273.
_CURVES = {4: "g22", 8: "lin", 13: "srgb", 16: "pq", 18: "hlg"}
_GAMUTS = {9: "rec2020", 12: "p3d65"}

_MOST_THREADS = 16  # FFmpeg advises no more
_RECENT_FRAMES = 8  # kept decoded, because threads ask slightly out of order and a step back costs a seek


class MovieSource(Source):
    """Frames are numbered from 1 in the order of display, and taken to be evenly spaced."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()  # FFmpeg reads a relative name with a colon as an address
        self.name = str(path)
        self._lock = threading.Lock()
        self._recent: deque[av.VideoFrame] = deque(maxlen=_RECENT_FRAMES)
        self._decoded: Iterator[av.VideoFrame] = iter(())
        try:
            self._open()
            self._index()
        except av.FFmpegError as error:
            raise InputError(f"{path} is damaged, or is not a movie: {error.strerror}.") from error
        self.frames = range(1, len(self._timestamps) + 1)
        rate = self._stream.guessed_rate
        self.rate = standard_rate(Fraction(rate.numerator, rate.denominator)) if rate else None
        self._first = self._frame(1)
        self.header = self._describe(self._first)

    def read(self, number: int) -> StoredFrame:
        with self._lock:
            frame = self._frame(number)
            if (frame.width, frame.height) != (self._first.width, self._first.height):
                raise InputError(f"{self.name_of(number)} is {frame.width}x{frame.height}, unlike the first frame.")
            return StoredFrame(self.header, self._codes(frame))

    def digest(self, number: int) -> str:
        """Frames are coded from each other, so that of the whole picture stream serves for each."""
        return f"{self._digest.hexdigest()}:{number}"

    def files(self) -> list[Path]:
        return [self._path]

    def _open(self) -> None:
        self._container = av.open(str(self._path))
        if not self._container.streams.video:
            raise InputError(f"{self.name} holds no video.")
        self._stream = self._container.streams.video[0]
        self._stream.codec_context.thread_type = "SLICE"
        self._stream.codec_context.thread_count = min(thread_count(), _MOST_THREADS)
        require_size(self.name, self._stream.codec_context.width, self._stream.codec_context.height, 4)

    def _index(self) -> None:
        """Lists the frames' timestamps, without decoding: a header's count and rate do not locate a frame."""
        self._timestamps: list[int] = []
        self._keyframes: list[int] = []
        packets, self._digest = 0, xxhash.xxh3_128()
        # AVI has no times of display, so those that FFmpeg gives to reordered frames are guesses.
        guessed = self._container.format.name == "avi" and self._stream.codec_context.has_b_frames
        for packet in self._container.demux(self._stream):
            if not packet.size:
                continue
            if packet.pts is None or guessed:
                raise InputError(f"{self.name} has frames without timestamps. Convert it to an image sequence.")
            self._digest.update(packet)
            packets += not packet.is_corrupt
            if not packet.is_discard:  # an edit list hides these
                self._timestamps.append(packet.pts)
            if max(packets, self._stream.frames) > MOST_FRAMES:
                raise InputError(f"{self.name} has over {MOST_FRAMES:,} frames. Cut the shot out of it.")
            if packet.is_keyframe:
                self._keyframes.append(packet.pts)
        self._timestamps.sort()
        self._keyframes.sort()
        counted = "mov" in self._container.format.name  # other containers only estimate their length
        if not self._timestamps or (counted and packets < self._stream.frames):
            raise InputError(f"{self.name} is truncated after {packets} frames. Restore it.")

    def _frame(self, number: int) -> av.VideoFrame:
        timestamp = self._timestamps[number - 1]
        frame = next((frame for frame in self._recent if frame.pts == timestamp), None)
        try:
            frame = frame or self._decode(timestamp)
        except av.FFmpegError as error:
            self._recent.clear()
            raise InputError(f"{self.name_of(number)} cannot be decoded: {error.strerror}.") from error
        if frame is None or frame.is_corrupt:
            raise InputError(f"{self.name_of(number)} is damaged. Restore the movie.")
        return frame

    def _decode(self, timestamp: int) -> av.VideoFrame | None:
        keyframes = self._keyframes[: bisect_right(self._keyframes, timestamp)]
        position = self._recent[-1].pts if self._recent else None
        on_the_way = position is not None and position < timestamp and self._next_after(position, keyframes)
        if on_the_way and (frame := self._decode_until(timestamp)):
            return frame
        # Some containers land later than asked, so try one keyframe earlier, and then the very start.
        for start in (*reversed(keyframes[-2:]), None):
            self._recent.clear()
            if start is None:
                self._container.close()
                self._open()
            else:
                self._container.seek(start, stream=self._stream)
            self._decoded = self._container.decode(self._stream)
            if frame := self._decode_until(timestamp):
                return frame
        return None

    def _next_after(self, position: int, keyframes: list[int]) -> bool:
        """Whether a seek to the last of `keyframes` would skip no frame after `position`."""
        return not keyframes or keyframes[-1] <= self._timestamps[bisect_right(self._timestamps, position)]

    def _decode_until(self, timestamp: int) -> av.VideoFrame | None:
        for frame in self._decoded:
            self._recent.append(frame)
            if frame.pts is not None and frame.pts >= timestamp:
                return frame if frame.pts == timestamp else None
        return None

    def _codes(self, frame: av.VideoFrame) -> Codes:
        return cast(Codes, np.ascontiguousarray(np.rot90(rgb_codes(frame), self._quarter_turns)))

    @property
    def _quarter_turns(self) -> int:
        return round(self._first.rotation / 90)  # anticlockwise

    def _describe(self, frame: av.VideoFrame) -> Header:
        codes = self._codes(frame)
        curve = _CURVES.get(frame.color_trc, "g24")
        is_hdr = curve in ("pq", "hlg")
        gamut = _GAMUTS.get(frame.color_primaries, "rec2020" if is_hdr else "rec709")
        aspect = float(self._stream.sample_aspect_ratio or 1)
        timecode = self._stream.metadata.get("timecode") or self._container.metadata.get("timecode")
        return replace(
            Header.of_shape(codes.shape, "uint8" if codes.itemsize == 1 else "uint16"),
            colorspace=f"{curve}_{gamut}_{'display' if is_hdr else 'scene'}",
            metadata={
                "PixelAspectRatio": 1 / aspect if self._quarter_turns % 2 else aspect,
                "oiio:BitsPerSample": frame.format.components[0].bits,
                "oiio:UnassociatedAlpha": 1,
                **({TIMECODE_TEXT: timecode} if timecode else {}),
            },
        )
