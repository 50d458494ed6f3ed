"""Drops every second frame of real clips, makes it again, and asks whether low confidence finds the large errors."""

import argparse
import statistics
from pathlib import Path

import numpy as np

from twinshutter import Retimer, Settings


def measure(clip: Path, count: int) -> tuple[float, float]:
    """The share of the squared error in the least confident tenth of the pixels; and the frames' rank correlation."""
    source = Retimer(clip, Settings(quality="draft", layout="none"))
    frames = [source.frame(number).pixels[..., :3] for number in source.source_frames[:count]]
    retimer = Retimer(frames[::2], Settings(layout="none", extras="confidence"), first_frame=0)
    shares, doubts, errors = [], [], []
    for index, truth in enumerate(frames[1:-1:2]):
        made = retimer.frame_at(index + 0.5)
        if index + 1 in retimer.timeline.shots.cuts:
            continue
        error = np.square(made.pixels[..., :3].clip(0) ** (1 / 2.2) - truth.clip(0) ** (1 / 2.2)).sum(axis=2).ravel()
        confidence = made.channel("confidence.mask").ravel()
        shares.append(error[np.argsort(confidence)[: error.size // 10]].sum() / error.sum())
        doubts.append(-confidence.mean())
        errors.append(error.mean())
    ranks = [np.argsort(np.argsort(values)).tolist() for values in (doubts, errors)]
    return float(np.mean(shares)), statistics.correlation(*ranks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--frames", type=int, default=61, help="the most to read from each clip")
    args = parser.parse_args()
    print("| clip | error in the least confident tenth | rank correlation of frames |\n| --- | --- | --- |")
    for clip in args.clips:
        share, correlation = measure(clip, args.frames)
        print(f"| {clip.stem} | {share:.0%} | {correlation:.2f} |", flush=True)


if __name__ == "__main__":
    main()
