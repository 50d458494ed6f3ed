"""The papers' ablations, as other ways to bend the paths of the product's own pipeline."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np

from twinshutter.evaluation.methods import FrameAt, Method
from twinshutter.frame import Frame
from twinshutter.motion.blocks import block_grid, packed, pool, shrink
from twinshutter.motion.dis import dis_flow
from twinshutter.motion.evidence import Evidence, Testimony, carried_back
from twinshutter.motion.flow import Match, match_frames
from twinshutter.motion.invariants import length
from twinshutter.motion.proxy import Proxy, tone_pair
from twinshutter.motion.trajectory import Paths, fit_bend
from twinshutter.render.pipeline import Interval, Pipeline
from twinshutter.render.retimer import Retimer
from twinshutter.sensor.model import Exposure

_RIGID = 1e12
_QUADRATIC, _CUBIC = (1.0, _RIGID, _RIGID), (1.0, 0.01, _RIGID)
_NEIGHBOUR, _BLUR, _OTHER_NEIGHBOUR, _OTHER_BLUR = range(4)  # the order of a pipeline's evidence
_STAND_IN_WEIGHT = 2000.0  # the confidence of motion that does not come from Blur2Flow

Analysis = Callable[[Pipeline, int], Interval]
# From a frame's proxy, its long exposure, its match and that match's direction.
BlurReader = Callable[[Proxy, Exposure, Match, int], Evidence]


def ablations(blurred: bool, neighbours: bool) -> dict[str, Method]:
    """Those that apply to takes with or without a blurred exposure, and with or without frames around the interval."""
    analyses: dict[str, Analysis] = {"NoBlur2Flow" if blurred else "TwoFrames": _keeping([])}
    if blurred:
        analyses |= {
            "NoSharp": _reading_blur(_from_long_alone),
            "SharpStart": _reading_blur(_from_sharp_start),
            "CubicModel": _keeping([_BLUR, _OTHER_BLUR], _CUBIC),
            "TwoFlows": _keeping([_BLUR]),
            "FitQuad": _keeping([_BLUR, _OTHER_BLUR]),
        }
    if neighbours:
        analyses |= {"TemporalFlows": _keeping([_NEIGHBOUR, _OTHER_NEIGHBOUR]), "ThreeFrames": _three_frames}
    return {name: _method(analysis) for name, analysis in analyses.items()}


def _method(analysis: Analysis) -> Method:
    def method(retimer: Retimer, number: int) -> FrameAt:
        interval = analysis(retimer.timeline.pipeline, number)

        def frame_at(time: Fraction) -> Frame:
            return Frame.of(retimer.timeline.pipeline.between(interval, float(time - number)))

        return frame_at

    return method


def _keeping(sources: Sequence[int], stiffness: Sequence[float] = _QUADRATIC) -> Analysis:
    def analysis(pipeline: Pipeline, number: int) -> Interval:
        kept = [[items[source] for source in sources] for items in pipeline.evidence(number)]
        return _least_squares(pipeline, number, kept, stiffness)

    return analysis


def _three_frames(pipeline: Pipeline, number: int) -> Interval:
    """The nonlinear motion module, with only the frame before the interval."""
    of_start, of_end = pipeline.evidence(number)
    return pipeline.fitted(
        number, [[of_start[_NEIGHBOUR], None, None, None], [None, None, of_end[_OTHER_NEIGHBOUR], None]]
    )


def _reading_blur(reader: BlurReader) -> Analysis:
    def analysis(pipeline: Pipeline, number: int) -> Interval:
        matches, exposure = pipeline.matches[number], pipeline.sensor.long
        own = [reader(pipeline.sources[number + side].proxy, exposure, matches[side], 1 - 2 * side) for side in (0, 1)]
        evidence = [[own[side], carried_back(Testimony(None, own[1 - side]), matches[side]).blur] for side in (0, 1)]
        return _least_squares(pipeline, number, evidence, _QUADRATIC)

    return analysis


def _least_squares(
    pipeline: Pipeline, number: int, evidence: Sequence[Sequence[Evidence | None]], stiffness: Sequence[float]
) -> Interval:
    start, end = (
        Paths.of(match, fit_bend(items, block_grid(match.flow), stiffness))
        for match, items in zip(pipeline.matches[number], evidence, strict=True)
    )
    return replace(pipeline.intervals[number], paths=(start, end))


def _from_long_alone(proxy: Proxy, exposure: Exposure, match: Match, direction: int) -> Evidence:
    """The motion runs along the axis on which the long exposure is smoothest, at the speed between the frames."""
    long = Proxy([np.minimum(proxy.long[0], 1)], [])
    tones, _ = tone_pair(long, long)
    dx, dy = cv2.Sobel(tones[0], -1, 1, 0), cv2.Sobel(tones[0], -1, 0, 1)
    velocity = shrink(match.flow) * np.float32(direction)
    sums = pool(packed(shrink(np.stack([dy * dy - dx * dx, -2 * dx * dy, dx * dx + dy * dy]))), velocity, (1, 2, 4))
    angle = np.arctan2(sums[..., 1], sums[..., 0]) / 2
    axis = np.stack([np.cos(angle), np.sin(angle)])
    along = axis * np.sign((axis * velocity).sum(axis=0)) * length(velocity)
    anisotropy = np.hypot(sums[..., 0], sums[..., 1]) / (sums[..., 2] + 1e-9)
    deviation = (along - velocity) * np.float32(exposure.middle)
    return Evidence(exposure.middle * direction, deviation, anisotropy**2 * _STAND_IN_WEIGHT)


def _from_sharp_start(proxy: Proxy, exposure: Exposure, match: Match, direction: int) -> Evidence:
    """Flow to a prediction of the exposure's first instant, which takes the long exposure for the mean of its ends."""
    sharp, long = proxy.sharp[0], proxy.long[0]
    opening = np.where(long < 1, 2 * long - sharp, sharp)
    found, _ = match_frames(*tone_pair(Proxy([sharp], []), Proxy([opening], [])), dis_flow)
    share = exposure.start * direction
    weight = found.visible * (long.max(axis=2) < 1)
    sums = shrink(np.concatenate([(found.flow - match.flow * np.float32(share)) * weight, weight[None]]))
    return Evidence(share, sums[:2] / (sums[2] + 1e-6), sums[2] * _STAND_IN_WEIGHT)
