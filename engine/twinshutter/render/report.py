"""One self-contained page for reviewing a render: its timing, its cuts, and its least confident frames."""

import base64
import heapq
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from html import escape
from itertools import pairwise
from math import floor
from pathlib import Path

import cv2
import numpy as np

from twinshutter.arrays import Plane
from twinshutter.frame import Frame
from twinshutter.io.atomic import atomic_write
from twinshutter.render.companions import Viewer, starts_with
from twinshutter.render.destination import check_replaceable, refuse_sources
from twinshutter.render.exposure import Exposure
from twinshutter.render.retimer import Retimer
from twinshutter.timing.frame_list import format_frames

_OPENING = '<!doctype html><meta name="generator" content="Twinshutter report 1">'
_SHOWN = 20
_THUMBNAIL = 640  # pixels along the longer side
_WIDTH, _HEIGHT, _MARGIN = 1000, 170, 60  # of a graph
_STYLE = """
body { background: #1c1d20; color: #ddd; font: 15px/1.4 system-ui, sans-serif }
body { max-width: 1100px; margin: auto; padding: 1em; overflow-wrap: anywhere }
h1 { font-size: 1.3em } h2 { font-size: 1.1em; margin: 1.4em 0 .4em }
svg { width: 100% } svg text { fill: #aaa; font-size: 13px } polyline { fill: none; stroke: #6bf; stroke-width: 2 }
line { stroke: #444 } line.cut { stroke: #fb4 } circle { fill: #f66 }
main { display: grid; grid-template-columns: repeat(auto-fill, minmax(330px, 1fr)); gap: 1em }
figure { margin: 0; position: relative } img { width: 100%; display: block }
img + img { position: absolute; top: 0 } figure:hover img + img { opacity: 0 }
"""


@dataclass(frozen=True, order=True)
class _Suspect:
    doubt: float
    frame: int
    interval: int = field(compare=False)
    pictures: str = field(compare=False)


class Report:
    def __init__(self, retimer: Retimer, path: Path, title: str) -> None:
        refuse_sources([path], retimer.inputs)
        check_replaceable(path, lambda file: starts_with(file, _OPENING), retimer.settings.overwrite)
        self._retimer, self._path, self._title, self._viewer = retimer, path, title, Viewer(retimer)
        self._times: dict[int, float] = {}
        self._confidences: dict[int, float] = {}
        self._suspects: list[_Suspect] = []
        self._adding = threading.Lock()

    def add(self, number: int, exposure: Exposure, frame: Frame, matte: Plane) -> None:
        """Keeps at most one frame of each source interval, since its frames share their faults."""
        doubt, interval = 1 - float(matte.mean(dtype=np.float64)), floor(exposure.position)
        with self._adding:
            self._times[number], self._confidences[number] = float(exposure.time), 1 - doubt
            rivals = [other for other in self._suspects if other.interval == interval] or self._suspects[_SHOWN - 1 :]
            if doubt > 0 and all((doubt, number) > (other.doubt, other.frame) for other in rivals):
                others = [other for other in self._suspects if other.interval != interval]
                suspect = _Suspect(doubt, number, interval, self._pictures(frame, matte))
                self._suspects = heapq.nlargest(_SHOWN, [*others, suspect])

    def write(self) -> None:
        shots, frames = self._retimer.timeline.shots, sorted(self._times)
        cuts = [after for before, after in pairwise(frames) if self._crosses(before, after, shots.cuts)]
        figures = (
            f"<figure>{suspect.pictures}<figcaption><b>{suspect.frame}</b>: source time "
            f"{self._times[suspect.frame]:.2f}, confidence {1 - suspect.doubt:.1%}</figcaption></figure>"
            for suspect in self._suspects
        )
        between = {frame: value for frame, value in self._confidences.items() if value < 1} or self._confidences
        page = f"""{_OPENING}
<meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{escape(self._title)}</title><style>{_STYLE}</style>
<h1>{escape(self._title)}</h1>
<p>{len(frames)} frames from {escape(self._retimer.take.source.name)}.
<br>Cuts (the yellow lines), before source frames: {format_frames(shots.cuts) or "none"}.
<br>Repeated source frames: {format_frames(shots.repeats) or "none"}.
<h2>Source time at each output frame</h2>{_graph(self._times, frames, cuts, ())}
<h2>Confidence of in-between frames</h2>{_graph(between, frames, cuts, [item.frame for item in self._suspects])}
<h2>Least confident frames</h2>
<p>One for each source interval. Red marks where its two frames disagree; point at a picture to see it clean.
<main>{"".join(figures) or "Every frame is as sure as a source frame."}</main>
"""
        with atomic_write(self._path) as partial:
            partial.write_text(page, encoding="utf-8", errors="replace")

    def _crosses(self, before: int, after: int, cuts: Collection[int]) -> bool:
        first, last = sorted((self._times[before], self._times[after]))
        return any(first < cut <= last for cut in cuts)

    def _pictures(self, frame: Frame, confidence: Plane) -> str:
        window = frame.header.data_window
        scale = min(_THUMBNAIL / max(window.width, window.height), 1)
        size = max(round(window.width * scale), 1), max(round(window.height * scale), 1)
        light = np.nan_to_num(frame.pixels[..., : frame.header.beauty], posinf=0, neginf=0)
        shown = self._viewer(np.atleast_3d(np.asarray(cv2.resize(light, size, interpolation=cv2.INTER_AREA))))
        doubt = 1 - confidence
        overlay = np.full((size[1], size[0], 4), (40, 40, 255, 0), np.uint8)
        overlay[..., 3] = (cv2.resize(doubt, size, interpolation=cv2.INTER_AREA) ** 2 * 5).astype(np.uint8) * 36
        images = {"jpeg": shown[..., ::-1], "png": overlay}
        coded = {kind: base64.b64encode(cv2.imencode(f".{kind}", image)[1].tobytes()) for kind, image in images.items()}
        return "".join(f'<img alt="" src="data:image/{kind};base64,{data.decode()}">' for kind, data in coded.items())


def _graph(values: Mapping[int, float], frames: list[int], cuts: Collection[int], marked: Collection[int]) -> str:
    first, last, low, high = frames[0], frames[-1], min(values.values()), max(values.values())

    def x(frame: int) -> str:
        return f"{_MARGIN + (frame - first) / max(last - first, 1) * (_WIDTH - 2 * _MARGIN):.1f}"

    def y(value: float) -> str:
        return f"{10 + (high - value) / (high - low or 1) * (_HEIGHT - 40):.1f}"

    parts = [f'<line class="cut" x1="{x(cut)}" x2="{x(cut)}" y1="10" y2="{_HEIGHT - 30}"/>' for cut in cuts]
    for value in sorted({low, high}):
        parts.append(f'<line x1="{_MARGIN}" x2="{_WIDTH - _MARGIN}" y1="{y(value)}" y2="{y(value)}"/>')
        parts.append(f'<text x="{_MARGIN - 8}" y="{y(value)}" dy="4" text-anchor="end">{round(value, 2):.10g}</text>')
    for frame in sorted({round(tick) for tick in np.linspace(first, last, 9)}):
        parts.append(f'<text x="{x(frame)}" y="{_HEIGHT - 8}" text-anchor="middle">{frame}</text>')
    points = " ".join(f"{x(frame)},{y(values[frame])}" for frame in sorted(values))
    parts.append(f'<polyline points="{points}"/>')
    parts += [f'<circle cx="{x(frame)}" cy="{y(values[frame])}" r="4"/>' for frame in marked if frame in values]
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img">{"".join(parts)}</svg>'
