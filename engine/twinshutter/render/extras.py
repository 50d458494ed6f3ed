"""The channels that an output frame can have besides the source's."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from twinshutter.arrays import Pixels, Plane
from twinshutter.frame import Channel, Header
from twinshutter.render.exposure import Exposure
from twinshutter.render.repairs import VECTOR_CHANNELS
from twinshutter.render.take import Take

SOURCE_FRAMES = "twinshutter:sourceFrames"

_CHANNELS = {
    "vectors": [Channel(name) for name in VECTOR_CHANNELS],
    "stmaps": [Channel(f"stmap_{name}") for name in ("a.u", "a.v", "b.u", "b.v", "mix.weight")],
    "clipped": [Channel("clipped.mask", "half")],
    "confidence": [Channel("confidence.mask", "half")],
}
_NEARLY, _FULLY = 0.93, 0.97  # of the light at which the sensor clips


def header_with_extras(header: Header, exposure: Exposure) -> Header:
    extras = exposure.settings.extras
    channels = [channel for name in extras for channel in _CHANNELS[name]]
    taken = {name.lower() for name in header.names}
    while any(channel.name in taken for channel in channels):  # the source's own are kept
        channels = [replace(channel, name=f"twinshutter_{channel.name}") for channel in channels]
    metadata = dict(header.metadata)
    if "stmaps" in extras:
        numbers = map(exposure.timeline.keys.number, exposure.timeline.ends(exposure.position))
        metadata[SOURCE_FRAMES] = ",".join(map(str, numbers))
    return replace(header, channels=(*header.channels, *channels), metadata=metadata)


def extra_planes(name: str, light: Pixels, exposure: Exposure, take: Take) -> Iterator[Plane]:
    """Over the timeline's canvas, which `light` covers too. That is not yet in the output's colours."""
    timeline, canvas, display = exposure.timeline, exposure.timeline.canvas, take.header.display_window

    def full_size(plane: Plane, interpolation: int) -> Plane:
        doubled = cv2.resize(plane, None, fx=2, fy=2, interpolation=interpolation)
        return np.asarray(doubled[: canvas.height, : canvas.width])

    if name == "vectors":  # in pixels to the next output frame and to the one before, with v up
        for target in reversed(exposure.neighbours):
            across, down = timeline.displacement(exposure.position, target)
            yield from (full_size(plane, cv2.INTER_NEAREST) for plane in (2 * across, -2 * down))
    elif name == "stmaps":  # from 0 to 1 over the display window, from its bottom left corner
        *positions, share = timeline.readings(exposure.centre).transpose(2, 0, 1)
        for x, y in positions[:2], positions[2:]:
            yield (x + (canvas.x - display.x + 0.5)) / display.width
            yield 1 - (y + (canvas.y - display.y + 0.5)) / display.height
        yield share
    elif name == "clipped":
        brightest = np.nan_to_num(light[..., : take.header.beauty].max(axis=2)) / np.float32(take.ceiling)
        yield (brightest.clip(_NEARLY, _FULLY) - np.float32(_NEARLY)) / (np.float32(_FULLY) - np.float32(_NEARLY))
    else:
        yield full_size(timeline.confidence(exposure.centre), cv2.INTER_LINEAR)
