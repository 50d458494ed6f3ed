"""The host's actions that the plug-in passes on."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from math import isfinite

import numpy as np

from twinshutter import backends
from twinshutter.arrays import Pixels
from twinshutter.bridge import files
from twinshutter.bridge.analyses import Analyses, analysed
from twinshutter.bridge.clips import resized
from twinshutter.bridge.footage import Footage, Geometry
from twinshutter.bridge.host import Host
from twinshutter.bridge.node import Node, Value
from twinshutter.bridge.outputs import moved, shown
from twinshutter.bridge.plan import SOURCE, Plan, output_frame
from twinshutter.bridge.server import Conversation, Fields
from twinshutter.errors import InputError
from twinshutter.frame import Window
from twinshutter.hosts.parameters import INPUTS, PARAMETERS
from twinshutter.hosts.protocol import ProtocolError, packed, text_of, unpacked
from twinshutter.render.settings import DECODING, TABLE

_FULL_SIZE = 1.0, 1.0
_CONVERTING = [setting.name for setting in TABLE if setting.group == DECODING] + ["output_colorspace", "cfa", "profile"]

_analyses, _starting = cache(Analyses), threading.Lock()


@dataclass(frozen=True)
class _Request:
    plan: Plan
    time: float
    scale: tuple[float, float]


def act(conversation: Conversation, fields: list[bytes]) -> Fields:
    action, (time, across, down), values = parse_request(fields)
    with _starting:
        host = Host(conversation, _analyses().pictures)
    try:
        with backends.cancelled_by(conversation.ended):
            return _ACTIONS[action](_Request(Plan(Node(values, host.sample), host), time, (across, down)))
    except InputError:
        files.opened.clear()  # they may have been replaced by others of another size
        raise


def parse_request(fields: list[bytes]) -> tuple[str, tuple[float, ...], dict[str, Value]]:
    if len(fields) < 2 or len(fields) % 2 or text_of(fields[0]) not in _ACTIONS:
        raise ProtocolError("it is no request")
    time, *scale = unpacked(fields[1], 3)
    if not abs(time) <= 2**31 or not all(isfinite(factor) and factor > 0 for factor in scale):
        raise ProtocolError("its time or its scale is not a number")
    values: dict[str, Value] = {}
    for name, field in zip(map(text_of, fields[2::2]), fields[3::2], strict=True):
        is_text = name not in PARAMETERS or isinstance(PARAMETERS[name].default, str)
        values[name] = text_of(field) if is_text else unpacked(field, 1)[0]
        if not is_text and not isfinite(float(values[name])):
            raise InputError(f'"{PARAMETERS[name].label}" is not a number. Check its expression.')
    return text_of(fields[0]), (time, *scale), values


def _canonical(window: Window, clip: str, plan: Plan) -> bytes:
    aspect = found.aspect if (found := plan.host.clip(clip)) else 1
    return packed([window.x * aspect, -window.y - window.height, (window.x + window.width) * aspect, -window.y])


def _output_region(plan: Plan, geometry: Geometry) -> Window:
    if not plan.files:
        assert geometry.region
        return geometry.region
    window = moved(plan.files.canvas(), plan.files.header.display_window, geometry.display_of(plan.files.header))
    return window | geometry.region if geometry.region and not geometry.format else window


def _region(request: _Request) -> Fields:
    plan = request.plan
    return [_canonical(_output_region(plan, Geometry.of(plan, plan.needed(request.time), _FULL_SIZE)), SOURCE, plan)]


def _interest(request: _Request) -> Fields:
    """Motion is solved on whole frames."""
    plan, needed = request.plan, request.plan.needed(request.time)
    regions = {name: _canonical(plan.host.region(name, needed, _FULL_SIZE), name, plan) for name in plan.clips.values()}
    return [field for pair in regions.items() for field in pair]


def _frames(request: _Request) -> Fields:
    plan, fields = request.plan, list[str | bytes]()
    for name in plan.clips.values():
        numbers = plan.declared(request.time) if name in (SOURCE, INPUTS["long"]) else plan.needed(request.time)
        runs = (list(run) for _, run in groupby(enumerate(numbers), lambda item: item[1] - item[0]))
        fields += [name, packed(run[end][1] for run in runs for end in (0, -1))]
    return fields


def _domain(request: _Request) -> Fields:
    frames = request.plan.domain()
    return [packed([frames[0], frames[-1]])] if frames else []


def _identity(request: _Request) -> Fields:
    """Only at its own time, since not every host honours another."""
    plan, settings = request.plan, request.plan.node.untimed
    ordinary = not plan.stored.sensor.layout.dual if plan.stored else settings.layout == "none"
    converted = any(getattr(settings, name) is not None for name in _CONVERTING)
    if plan.files or plan.node.show != "result" or not ordinary or converted or settings.shutter:
        return []
    exposure = plan.timed(request.time).exposure(output_frame(request.time))
    whole = not exposure.position % 1 and exposure.timeline.keys.number(int(exposure.position)) == request.time
    return ["yes"] if whole and "long" not in plan.clips else []


def _analyse(request: _Request) -> Fields:
    plan = request.plan
    footage = Footage(plan, [plan.frames[len(plan.frames) // 2]], _FULL_SIZE)
    return [plan.node.stored(analysed(plan, footage), plan.frames)]


def _render(request: _Request) -> Fields:
    plan, time, analyses = request.plan, request.time, _analyses()
    footage = Footage(plan, plan.needed(time), request.scale)
    survey = analyses.survey(plan, footage)
    planned = plan.timed(time, survey).exposure(output_frame(time))
    with analyses.retimer(plan, footage, survey, list(planned.frames_needed())) as retimer:
        pixels, canvas = shown(plan.node.show, retimer, planned.on(retimer.timeline)), retimer.timeline.canvas

    def placed(region: Window) -> tuple[Pixels, Window]:
        if not plan.files:
            return pixels, canvas
        geometry, header = footage.geometry, plan.files.header
        window = moved(canvas, header.display_window, geometry.display_of(header))
        if region.width < (expected := _output_region(plan, geometry)).width - 2:  # a thumbnail
            window = moved(window, expected, region)
        result = resized(np.ascontiguousarray(pixels), window)
        lengths = np.array([window.width / canvas.width, window.height / canvas.height] * 2, np.float32)
        return result * lengths if plan.node.show == "vectors" else result, window

    plan.host.deliver(placed)
    return []


_ACTIONS: dict[str, Callable[[_Request], Fields]] = {
    "region": _region,
    "interest": _interest,
    "frames": _frames,
    "domain": _domain,
    "identity": _identity,
    "analyse": _analyse,
    "render": _render,
}
