"""The generated take that the benchmarks time."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.frame import Channel, Frame
from twinshutter.io.review import write_review
from twinshutter.io.writing import write_image
from twinshutter.scenes.from_clip import sensor_noise
from twinshutter.scenes.generator import random_scene
from twinshutter.scenes.pictures import procedural_picture
from twinshutter.scenes.scene import Scene
from twinshutter.sensor.model import Layout, Plate, Sensor, exposures_by_time
from twinshutter.sensor.simulation import expose

# Twenty channels as a renderer writes them: lights, depth, normals, vectors and a matte.
AOVS = (
    *(f"{light}.{colour}" for light in ("diffuse", "specular", "emission", "subsurface") for colour in "RGB"),
    *("depth.Z", "N.X", "N.Y", "N.Z", "forward.u", "forward.v", "mask.A", "id.X"),
)


_SENSORS = {
    "columns": (Layout("columns"), None),
    "rows": (Layout("rows"), None),
    "quad": (Layout("quad", 2), None),
    "separate": (Layout("separate"), None),
    "raw": (Layout("columns", 2), "GBRG"),
}
_PERIOD = 12  # frames, after which the scene has swung back


def write_take(folder: Path, size: tuple[int, int], count: int, kind: str) -> Path:
    """`kind` is a noisy sensor of _SENSORS; or plain, or layers (plain with AOVS), or movie. Returns what to retime.

    A separate long exposure goes to the folder `long` within it. Frames past the period are links to earlier ones.
    """
    folder.mkdir(parents=True, exist_ok=True)
    plates = _plates(size, min(count, _PERIOD), kind)
    if kind == "movie":
        frames = (Frame.of(plate.pixels) for plate in plates)
        write_review(
            folder / "plate.mp4", frames, lambda light: (255 * light.clip(0, 1) ** 0.45).astype(np.uint8), Fraction(24)
        )
        return folder / "plate.mp4"
    suffix = "raw12" if kind == "raw" else "exr"
    for number, plate in enumerate(plates, 1):
        path, frame = folder / f"plate.{number:04d}.{suffix}", Frame.of(plate.pixels, "half")
        if kind == "layers":
            channels = (*frame.header.channels, *(Channel(name, "half") for name in AOVS))
            frame = Frame(
                replace(frame.header, channels=channels), plate.pixels.take(np.arange(len(channels)) % 3, axis=2)
            )
        if kind == "raw":
            a, b = np.rint(128 + 3967 * plate.pixels).clip(0, 4095).astype(np.uint16).reshape(-1, 2).T
            path.write_bytes(np.stack([a >> 4, (a & 15) << 4 | b >> 8, b & 255], axis=1).astype(np.uint8).tobytes())
        else:
            write_image(path, frame, "none")
        if plate.long is not None:
            write_image(folder / "long" / path.name, Frame.of(plate.long, "half"), "none")
    for index in range(_PERIOD, count):
        (folder / f"plate.{index + 1:04d}.{suffix}").hardlink_to(folder / f"plate.{index % _PERIOD + 1:04d}.{suffix}")
    return folder


def _plates(size: tuple[int, int], count: int, kind: str) -> Iterator[Plate]:
    rng, noise = np.random.default_rng(3), sensor_noise(1)
    layout, cfa = _SENSORS.get(kind, (Layout(), None))
    sensor = Sensor(layout, *exposures_by_time(4, 120), cfa=cfa, short_noise=noise, long_noise=noise)
    for number in range(count):
        short, long = (2 * cv2.resize(image, size[::-1]).astype(np.float32) for image in _exposures(number))
        yield expose(short, long, sensor, rng) if layout.dual else Plate(short)


@cache
def _exposures(number: int) -> list[Pixels]:
    """Back and forth, within the times that the scene is composed for."""
    angle = 2 * np.pi * (number + 0.3) / _PERIOD
    moment, pace = 2 * np.sin(angle), 4 * np.pi / _PERIOD * np.cos(angle)
    return [
        _scene().exposed(*sorted((moment + pace * e.start, moment + pace * e.end))) for e in exposures_by_time(4, 120)
    ]


@cache
def _scene() -> Scene:
    return random_scene(procedural_picture, np.random.default_rng(3), 540, 960)
