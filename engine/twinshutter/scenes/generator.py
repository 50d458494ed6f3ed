"""Random scenes for training and testing."""

from dataclasses import dataclass, replace
from math import ceil
from typing import cast

import cv2
import numpy as np

from twinshutter.arrays import Pixels, Plane
from twinshutter.scenes import choreography, shapes
from twinshutter.scenes.layer import DENSITY, Layer
from twinshutter.scenes.movement import Movement, Track, Values, pose
from twinshutter.scenes.pictures import Pictures, log_uniform
from twinshutter.scenes.scene import Scene

_BACKDROP_MARGIN = 48  # pixels on each side, beyond which the backdrop is mirrored


def random_scene(pictures: Pictures, rng: np.random.Generator, height: int, width: int, clutter: float = 1) -> Scene:
    """Composed around time 0, and meant for times from about -2 to 2. `clutter` scales how many things it has."""
    size = max(height, width)
    brightening = rng.normal(0, 0.03) if rng.random() < 0.2 else 0.0
    stage = _Stage(pictures, rng, height, width, choreography.camera_track(rng, size), brightening)
    # Each is a kind of thing and how many a scene has on average.
    cast_list = ((stage.body, 3.2), (stage.thin, 0.8), (stage.flyer, 0.8), (stage.lamp, 0.6), (stage.shadow, 0.25))
    things = [make() for make, mean in cast_list for _ in range(rng.poisson(mean * clutter))]
    layers = [layer for index in rng.permutation(len(things)) for layer in things[index]]
    return Scene((stage.backdrop(), *layers), height, width)


def flying_things(pictures: Pictures, rng: np.random.Generator, height: int, width: int) -> Scene:
    """Small, fast things without a backdrop, to lay over real footage."""
    stage = _Stage(pictures, rng, height, width, Track(pose()), 0.0)
    return Scene(tuple(layer for _ in range(rng.poisson(0.7)) for layer in stage.flyer()), height, width)


def cut_out(picture: Pixels, coverage: Plane, defocus: float = 0.0) -> Pixels:
    """A layer's texture; `defocus` is a Gaussian's deviation in pixels."""
    texture = np.dstack([picture * coverage[..., None], coverage])
    margin = 1 + ceil(3 * defocus * DENSITY)
    padded = cv2.copyMakeBorder(texture, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
    return _defocused(cast(Pixels, padded), defocus)


def _defocused(texture: Pixels, defocus: float) -> Pixels:
    return cast(Pixels, cv2.GaussianBlur(texture, (0, 0), defocus * DENSITY)) if defocus else texture


@dataclass(frozen=True)
class _Stage:
    """Makes the things of one scene, each as its layers from far to near."""

    pictures: Pictures
    rng: np.random.Generator
    height: int
    width: int
    camera: Track
    brightening: float

    @property
    def size(self) -> int:
        return max(self.height, self.width, 32)

    def backdrop(self) -> Layer:
        picture = self.pictures(
            self.rng, *_texels(self.height + 2 * _BACKDROP_MARGIN, self.width + 2 * _BACKDROP_MARGIN)
        )
        texture = _defocused(cast(Pixels, cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA)), self._defocus())
        movement = Movement((self.camera, choreography.backdrop_track(self.rng, self.camera, self.size)))
        return Layer(texture, self._rippled(movement, 0.15), endless=True, brightening=self.brightening)

    def body(self) -> list[Layer]:
        """A blob or a polygon, perhaps with holes or swinging limbs."""
        rng = self.rng
        length = self.size * log_uniform(rng, 0.15, 0.9)
        breadth = length * rng.uniform(0.4, 1)
        coverage = (shapes.blob if rng.random() < 0.65 else shapes.polygon)(rng, *_texels(breadth, length))
        if rng.random() < 0.25:
            coverage = shapes.with_holes(rng, coverage)
        movement, defocus = self._movement(length), self._defocus()
        layers = [self._layer(coverage, self._rippled(movement, 0.35), defocus)]
        for _ in range(rng.integers(1, 4) if rng.random() < 0.3 else 0):
            reach = max(length * rng.uniform(0.3, 0.7), 12)
            tracks = choreography.limb_tracks(rng, rng.uniform(-0.25, 0.25, 2) * (length, breadth), reach)
            outline = shapes.ellipse(*_texels(max(reach * rng.uniform(0.08, 0.3), 3), reach))
            layers.append(self._layer(outline, Movement(movement.tracks + tracks), defocus))
        return layers

    def thin(self) -> list[Layer]:
        """A pole, or a few wires."""
        rng = self.rng
        length = self.size * rng.uniform(0.4, 1.3)
        if rng.random() < 0.5:
            coverage = np.ones(_texels(log_uniform(rng, 1.5, 14), length), np.float32)
        else:
            coverage = shapes.strands(rng, *_texels(length * rng.uniform(0.15, 0.5), length))
        return [self._layer(coverage, self._rippled(self._movement(length), 0.2), 0.0)]

    def flyer(self) -> list[Layer]:
        length = log_uniform(self.rng, 5, 32)
        texels = _texels(length * self.rng.uniform(0.6, 1), length)
        coverage = shapes.ellipse(*texels) if self.rng.random() < 0.5 else shapes.blob(self.rng, *texels)
        return [replace(self._layer(coverage, self._movement(length, flying=True), 0.0), flying=True)]

    def lamp(self) -> list[Layer]:
        """A bulb or a tube far above white, in its glow."""
        rng = self.rng
        length = log_uniform(rng, 4, 36)
        coverage = shapes.ellipse(*_texels(max(length * min(rng.uniform(0.1, 2), 1), 3), length))
        colour = (log_uniform(rng, 1.5, 60) * rng.uniform(0.4, 1, 3)).astype(np.float32)
        light = np.broadcast_to(colour, (*coverage.shape, 3))
        movement = self._movement(length, flying=rng.random() < 0.15)
        glow = cut_out(light * np.float32(rng.uniform(0, 0.08)), coverage, rng.uniform(1.5, 5))
        glow[..., 3] = 0
        bulb = Layer(cut_out(light, coverage, rng.uniform(0.3, 1)), movement, brightening=self.brightening)
        return [bulb, replace(bulb, texture=glow, solid=False)]

    def shadow(self) -> list[Layer]:
        length = self.size * self.rng.uniform(0.25, 0.8)
        coverage = shapes.blob(self.rng, *_texels(length * 0.7, length)) * np.float32(self.rng.uniform(0.2, 0.7))
        texture = cut_out(np.zeros((*coverage.shape, 3), np.float32), coverage, self.rng.uniform(1.5, 7))
        return [Layer(texture, self._movement(length), solid=False)]

    def _layer(self, coverage: Plane, movement: Movement, defocus: float) -> Layer:
        texture = cut_out(self.pictures(self.rng, *coverage.shape), coverage, defocus)
        turning_to_light = self.rng.normal(0, 0.06) if self.rng.random() < 0.15 else 0
        return Layer(texture, movement, brightening=self.brightening + turning_to_light)

    def _movement(self, length: float, flying: bool = False) -> Movement:
        place: Values = self.rng.uniform(-0.5, 0.5, 2) * (self.width, self.height)
        own = choreography.body_track(self.rng, place, length, flying)
        # Most things are nearer than the backdrop and outrun it. One that the camera follows hardly moves.
        parallax = self.rng.uniform(0, 0.3) if self.rng.random() < 0.2 else 1 + self.rng.exponential(0.12)
        return Movement((choreography.nearer(self.camera, parallax), own))

    def _rippled(self, movement: Movement, chance: float) -> Movement:
        if self.rng.random() >= chance:
            return movement
        return replace(movement, ripple_x=choreography.ripple(self.rng), ripple_y=choreography.ripple(self.rng))

    def _defocus(self) -> float:
        return log_uniform(self.rng, 0.3, 2) if self.rng.random() < 0.25 else 0.0


def _texels(height: float, width: float) -> tuple[int, int]:
    return ceil(height * DENSITY), ceil(width * DENSITY)
