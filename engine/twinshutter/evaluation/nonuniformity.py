"""How far motion is from a steady straight line within one frame period: section 4 of the dual-exposure paper."""

import numpy as np
from numpy.typing import ArrayLike

from twinshutter.evaluation.tracking import Tracker, Tracks
from twinshutter.render.retimer import Retimer

CLASSES = ("easy", "medium", "difficult", "extreme")
CLASS_WIDTH = 0.15 / len(CLASSES)  # the paper splits its histogram's range evenly
TRACKED_FRAMES = 8  # the paper's N at 240 frames a second
_STILL = 1.0  # pixels; the flow of flat regions wanders by less


def nonuniformity(tracks: Tracks, times: ArrayLike) -> float:
    """The median over points of the mean square distance from the best steady motion, over the distance travelled."""
    moves = (tracks - tracks[0]).astype(np.float64)
    line = np.vander(np.asarray(times, np.float64), 2)
    residuals = moves - np.tensordot(line @ np.linalg.pinv(line), moves, axes=1)
    error = np.square(residuals).sum(axis=2).mean(axis=0)
    travelled = np.linalg.norm(np.diff(moves, axis=0), axis=2).sum(axis=0)
    moving = np.linalg.norm(moves, axis=2).max(axis=0) >= _STILL
    return float(np.median(np.where(moving, error / np.maximum(travelled, _STILL), 0)))


def class_of(value: float | None) -> str | None:
    return None if value is None else CLASSES[min(int(value / CLASS_WIDTH), len(CLASSES) - 1)]


def plate_nonuniformity(retimer: Retimer) -> float | None:
    """At the take's middle frame, along the parabola through it and its two neighbours.

    None if the take has no such three frames, or too little can be followed through them.
    """
    frames = retimer.source_frames
    triplet = frames[max(len(frames) // 2 - 1, 0) :][:3]
    needed = {number for time in triplet for number in retimer.exposure_at(time).frames_needed()}
    if len(triplet) < 3 or not all(source.has(n) for n in needed for source in retimer.take.plates.sources):
        return None
    tracker = Tracker()
    for frame in map(retimer.frame_at, triplet):
        tracker.add(frame.pixels[..., : frame.header.beauty])
    tracks = tracker.tracks()
    if tracks is None:
        return None
    times = np.linspace(-0.5, 0.5, TRACKED_FRAMES)
    along_parabola = np.vander(times, 3) @ np.linalg.inv(np.vander([-1.0, 0.0, 1.0]))
    return nonuniformity(np.tensordot(along_parabola, tracks, axes=1), times)
