"""The physical flow: OpenCV's Dense Inverse Search at a quarter of the plate's size, polished up to half."""

import cv2
import numpy as np

from twinshutter.arrays import Flow, Planes
from twinshutter.motion.blocks import enlarge, shrink
from twinshutter.motion.polish import Pair, polished
from twinshutter.motion.search import with_lost_things

_SMALLEST = 32  # pixels; DIS refuses smaller pictures
_COARSE_REACHES, _FINE_REACHES = (2, 8, 4, 1), (4, 2)


def dis_flow(start: Planes, end: Planes) -> tuple[Flow, Flow]:
    pair = Pair.of(start, end)
    forward, backward = (enlarge(flow, start.shape[1:]) for flow in coarse_flow(shrink(start, 2), shrink(end, 2)))
    return polished(pair, forward, _FINE_REACHES), polished(pair.reversed, backward, _FINE_REACHES)


def coarse_flow(start: Planes, end: Planes) -> tuple[Flow, Flow]:
    pair = Pair.of(start, end)
    flows = _inverse_search(start, end), _inverse_search(end, start)
    forward, backward = (
        polished(way, polished(way, flow, _COARSE_REACHES, rival), _COARSE_REACHES)
        for way, flow, rival in zip((pair, pair.reversed), flows, with_lost_things(pair, *flows), strict=True)
    )
    return forward, backward


def _inverse_search(start: Planes, end: Planes) -> Flow:
    height, width = start.shape[1:]
    border = 0, max(_SMALLEST - height, 0), 0, max(_SMALLEST - width, 0), cv2.BORDER_REPLICATE
    first, second = (cv2.copyMakeBorder(cv2.convertScaleAbs(tones[0], alpha=255), *border) for tones in (start, end))
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    dis.setFinestScale(0)
    dis.setGradientDescentIterations(16)
    flow = dis.calc(first, second, None)  # type: ignore[call-overload]  # an array here would be a first guess
    return np.ascontiguousarray(flow[:height, :width].transpose(2, 0, 1))
