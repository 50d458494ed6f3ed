"""Two frames of a shot, and the truth in between."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from twinshutter.arrays import Flow, Pixels
from twinshutter.motion.blocks import shrink
from twinshutter.scenes.pictures import log_uniform
from twinshutter.scenes.scene import Scene
from twinshutter.sensor.model import Sensor
from twinshutter.training.cameras import HEADROOM, light, random_ordinary_sensor, recorded
from twinshutter.training.differentiable import blended
from twinshutter.training.lesson import Batch, Example, constants
from twinshutter.training.material import Material, Shot

PERIODS = 2, 2, 3, 4, 6, 8
_TOE = 0.01  # of the square root in which errors are measured
_UNSEEN = 0.005  # an error in it below which nothing is left to gain


@dataclass(frozen=True)
class Triplet:
    shot: Shot
    sensor: Sensor
    frames: list[Pixels]  # at times 0 and 1
    flashes: list[Pixels]  # the part of each frame that the other lacks

    @classmethod
    def random(cls, material: Material, rng: np.random.Generator, size: int) -> "Triplet":
        shot, sensor = material.shot(rng, size, PERIODS), random_ordinary_sensor(rng)
        lights = [light(shot, time, sensor.short, 1) for time in (0, 1)]
        flashes = [_flashes(rng, shot, time, image) for time, image in enumerate(lights)]
        frames = [recorded(image + flash, sensor, rng) for image, flash in zip(lights, flashes, strict=True)]
        return cls(shot, sensor, frames, flashes)

    def random_time(self, rng: np.random.Generator) -> float:
        if isinstance(self.shot, Scene):
            return 0.5 if rng.random() < 0.3 else rng.uniform(0.1, 0.9)
        return int(rng.integers(1, self.shot.period)) / self.shot.period

    def truth(self, time: float) -> Pixels:
        fading = self.flashes[0] * np.float32(1 - time) + self.flashes[1] * np.float32(time)
        return np.minimum(light(self.shot, time, self.sensor.short, 1) + fading, HEADROOM)

    def pictures(self, rng: np.random.Generator, time: float) -> Example:
        """For `picture_error`, in one random mix of the channels, which teaches as much in a third of the time."""
        colour = rng.dirichlet((1, 2, 1)).astype(np.float32)[:, None]
        return {"frames": np.dstack([frame @ colour for frame in self.frames]), "between": self.truth(time) @ colour}


def _flashes(rng: np.random.Generator, shot: Shot, time: int, image: Pixels) -> Pixels:
    """Spots that one frame alone has, and that should fade. Without them, a network erases whatever it cannot match."""
    change = np.zeros_like(image)
    speed = np.abs(shot.flow(time, 1 - time)).sum(axis=0) if isinstance(shot, Scene) else change[..., 0].copy()
    for _ in range(rng.poisson(1.5)):
        cover, (x, y) = np.zeros(image.shape[:2], np.float32), rng.integers(len(image), size=2).tolist()
        if speed[y, x] > 3:
            continue  # its fade would have to travel
        axes = rng.integers(2, 12, 2).tolist()
        cv2.ellipse(cover, (x, y), axes, rng.uniform(0, 180), 0, 360, 1, cv2.FILLED)
        colour = (log_uniform(rng, 0.03, 1.8) * rng.uniform(0.3, 1, 3)).astype(np.float32)
        change += cv2.GaussianBlur(cover, (0, 0), log_uniform(rng, 0.5, 2))[..., None] * (colour - image - change)
    return change


def picture_error(samplings: list[Tensor], batch: Batch) -> Tensor:
    """At full size, in the square root of the light."""
    picture = torch.stack([blended(batch["frames"], sampling, 4 * batch["corner"]) for sampling in samplings]).mean(0)
    result, truth = ((image.clamp(min=-_TOE / 2) + _TOE).sqrt() for image in (picture, batch["between"]))
    return (result - truth)[..., 1:-1, 1:-1]  # the outermost pixels lack the neighbours that softness needs


def scale_for(error: Tensor) -> Pixels:
    """To units of the error before the network, so that every scene counts as it does in decibels."""
    return constants((float(error.square().mean()) + _UNSEEN**2) ** -0.5)


def tempered_square(error: Tensor) -> Tensor:
    """The mean square, except that a few wild pixels cannot own a step."""
    return (error.square() / 100).log1p().mean() * 100


def true_flow(scene: Scene, time: float, to_time: float) -> Flow:
    """On the half-size grid."""
    return shrink(scene.flow(time, to_time), 2) / np.float32(2)


def true_deviation(scene: Scene, frame: int, time: float) -> Flow:
    """How far the pixels of frame 0 or 1 are from their straight paths to the other, at a time."""
    return true_flow(scene, frame, time) - true_flow(scene, frame, 1 - frame) * np.float32(abs(time - frame))
