"""The physical flow: OpenCV's Dense Inverse Search at a quarter of the plate's size, polished up to half."""

import cv2
import numpy as np

from twinshutter.arrays import Flow, Planes
from twinshutter.motion.blocks import enlarge, shrink
from twinshutter.motion.polish import Pair, polished
from twinshutter.motion.search import Finds, lost_things

_SMALLEST = 32  # pixels; DIS refuses smaller pictures
_COARSE_REACHES, _FINE_REACHES = (2, 8, 4, 1), (4, 2)


def dis_flow(start: Planes, end: Planes) -> tuple[Flow, Flow]:
    pair, flows = Pair.of(start, end), []
    for way, (coarse, finds) in zip((pair, pair.reversed), _searched(shrink(start, 2), shrink(end, 2)), strict=True):
        flow = polished(way, enlarge(coarse, start.shape[1:]), _FINE_REACHES)
        flows.append(finds.undoubted.restored(flow, coarse))
    return flows[0], flows[1]


def coarse_flow(start: Planes, end: Planes) -> tuple[Flow, Flow]:
    (forward, _), (backward, _) = _searched(start, end)
    return forward, backward


def _searched(start: Planes, end: Planes) -> list[tuple[Flow, Finds]]:
    pair = Pair.of(start, end)
    flows = _inverse_search(start, end), _inverse_search(end, start)
    return [
        (polished(way, polished(way, flow, _COARSE_REACHES, finds.over(flow)), _COARSE_REACHES), finds)
        for way, flow, finds in zip((pair, pair.reversed), flows, lost_things(pair, *flows), strict=True)
    ]


def _inverse_search(start: Planes, end: Planes) -> Flow:
    height, width = start.shape[1:]
    border = 0, max(_SMALLEST - height, 0), 0, max(_SMALLEST - width, 0), cv2.BORDER_REPLICATE
    first, second = (cv2.copyMakeBorder(cv2.convertScaleAbs(tones[0], alpha=255), *border) for tones in (start, end))
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    dis.setFinestScale(0)
    dis.setGradientDescentIterations(16)
    flow = dis.calc(first, second, None)  # type: ignore[call-overload]  # an array here would be a first guess
    return np.ascontiguousarray(flow[:height, :width].transpose(2, 0, 1))
