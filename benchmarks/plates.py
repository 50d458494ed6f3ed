"""The generated take that the benchmarks time."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from twinshutter.frame import Channel, Frame
from twinshutter.io.writing import write_image
from twinshutter.scenes.from_clip import sensor_noise
from twinshutter.scenes.generator import random_scene
from twinshutter.scenes.pictures import procedural_picture
from twinshutter.sensor.model import Layout, Sensor, exposures_by_time
from twinshutter.sensor.simulation import expose

# Twenty channels as a renderer writes them: lights, depth, normals, vectors and a matte.
AOVS = (
    *(f"{light}.{colour}" for light in ("diffuse", "specular", "emission", "subsurface") for colour in "RGB"),
    *("depth.Z", "N.X", "N.Y", "N.Z", "forward.u", "forward.v", "mask.A", "id.X"),
)


def write_plates(folder: Path, size: tuple[int, int], count: int, kind: str) -> None:
    """`kind` is dual (a noisy sensor with the exposures in alternate columns), plain, or layers (plain with AOVS)."""
    rng, noise = np.random.default_rng(3), sensor_noise(1)
    scene = random_scene(procedural_picture, rng, 540, 960)
    sensor = Sensor(Layout("columns"), *exposures_by_time(4, 120), short_noise=noise, long_noise=noise)
    for number in range(count):
        moment = 2 * np.sin(number / 2)  # back and forth, within the times that the scene is composed for
        pace = np.cos(number / 2)
        spans = (sorted((moment + pace * e.start, moment + pace * e.end)) for e in (sensor.short, sensor.long))
        short, long = (2 * cv2.resize(scene.exposed(*span), size[::-1]).astype(np.float32) for span in spans)
        frame = Frame.of(expose(short, long, sensor, rng).pixels if kind == "dual" else short, "half")
        if kind == "layers":
            channels = (*frame.header.channels, *(Channel(name, "half") for name in AOVS))
            frame = Frame(replace(frame.header, channels=channels), short.take(np.arange(len(channels)) % 3, axis=2))
        write_image(folder / f"plate.{number + 1:04d}.exr", frame, "none")
