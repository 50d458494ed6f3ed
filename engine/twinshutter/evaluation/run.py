"""Retimes the samples of some clips by each method, and scores the results."""

import logging
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from twinshutter.errors import InputError
from twinshutter.evaluation.methods import METHODS, Method
from twinshutter.evaluation.metrics import score
from twinshutter.evaluation.pictures import Comparison, error_picture
from twinshutter.evaluation.plot import quality_by_class
from twinshutter.evaluation.protocol import Protocol, Sample, take_sample
from twinshutter.evaluation.report import Report, Scored
from twinshutter.io.atomic import atomic_write
from twinshutter.io.opening import Footage
from twinshutter.render.job import Progress
from twinshutter.render.retimer import Retimer
from twinshutter.render.settings import Settings
from twinshutter.scenes.delivery import Delivery, empty_folder
from twinshutter.scenes.from_clip import Clip
from twinshutter.scenes.preview import write_picture

log = logging.getLogger("twinshutter")


def evaluate(
    footage: Sequence[Footage],
    protocol: Protocol | None = None,
    settings: Settings | None = None,
    *,
    folder: str | os.PathLike[str] | None = None,
    methods: Mapping[str, Method] = METHODS,
    progress: Callable[[Progress], object] | None = None,
) -> Report:
    """`settings.colorspace` decodes the clips. A new or empty `folder` gets the JSON, the plot and error pictures."""
    protocol, settings = protocol or Protocol(), settings or Settings()
    clips = [Clip(each, settings.colorspace) for each in footage]
    windows = [protocol.windows(clip) for clip in clips]
    output = None if folder is None else empty_folder(Path(folder))
    report = Report(protocol, settings, list(methods), _distinct_names(clips), [])
    done, total = 0, sum(map(len, windows))

    for clip, name, its_windows in zip(clips, report.clips, windows, strict=True):
        worst: Comparison | None = None
        for window in its_windows:
            if sample := take_sample(clip, window, protocol):
                for comparison in _compare(sample, protocol, settings, methods):
                    report.frames.append(Scored(name, comparison.frame, sample.nonuniformity, comparison.scores))
                    worst = worst if worst and worst.psnr <= comparison.psnr else comparison
            else:
                log.warning("%s is over a fifth saturated at frame %d; that sample is left out.", clip.name, window[0])
            done += 1
            if progress:
                progress(Progress(window[0], Path(clip.name), done, total))
        if output and worst:
            write_picture(output / "errors" / f"{name}.png", error_picture(worst))

    if not report.frames:
        raise InputError("Every sample is too saturated to serve as truth. Use other clips, or check --colorspace.")
    if output:
        with atomic_write(output / "report.json") as partial:
            partial.write_text(report.to_json(), encoding="utf-8")
        write_picture(output / "quality-by-class.png", quality_by_class(report))
    return report


def _compare(
    sample: Sample, protocol: Protocol, settings: Settings, methods: Mapping[str, Method]
) -> Iterator[Comparison]:
    retimer, white = _retimer(sample, protocol, settings), protocol.simulation.white
    renderers = {name: method(retimer, protocol.interval) for name, method in methods.items()}
    plate = sample.plates[protocol.interval - 1].pixels
    for time, light in sample.truth.items():
        results = {name: frame_at(time).pixels / white for name, frame_at in renderers.items()}
        # A mosaic of a grey clip comes back in colour.
        truth = np.broadcast_to(light, next(iter(results.values())).shape) / white
        scores = {name: score(result, truth) for name, result in results.items()}
        yield Comparison(protocol.clip_frame(sample.window, time), plate, truth, results, scores)


def _retimer(sample: Sample, protocol: Protocol, settings: Settings) -> Retimer:
    """The product as `retime --profile` runs it, so that the scores do not depend on calibrating two frames."""
    with tempfile.TemporaryDirectory() as scratch:
        delivery = Delivery(Path(scratch), protocol.simulation.sensor)
        delivery.write_profile()
        return Retimer(
            [plate.pixels for plate in sample.plates],
            replace(settings, profile=delivery.profile, colorspace=None, texture="smooth", cuts="none"),
            long=[plate.long for plate in sample.plates if plate.long is not None] or None,
        )


def _distinct_names(clips: Sequence[Clip]) -> list[str]:
    """Short names that can also name files."""
    paths = [Path(clip.name) for clip in clips]
    stems = (path.absolute().parent.name if "#" in path.name else path.stem for path in paths)
    names = [re.sub(r"[^\w.-]+", "-", stem) or "clip" for stem in stems]
    if len({name.casefold() for name in names}) < len(names):
        return [f"{index}-{name}" for index, name in enumerate(names, 1)]
    return names
