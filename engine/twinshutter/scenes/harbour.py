"""The demo's shot: a harbour at dusk, filmed by hand, with a balloon, a swinging lantern and a tossed ball."""

from typing import cast

import cv2
import numpy as np

from twinshutter.arrays import Pixels, Plane
from twinshutter.scenes import shapes
from twinshutter.scenes.choreography import nearer
from twinshutter.scenes.generator import cut_out
from twinshutter.scenes.layer import DENSITY, Layer
from twinshutter.scenes.movement import Movement, Track, Values, Wave, pose
from twinshutter.scenes.pictures import clouds
from twinshutter.scenes.scene import Scene

HEIGHT, WIDTH = 432, 768
BALL_DIAMETER = 84
_MARGIN = 60  # pixels of backdrop beyond each side of the frame
_SHORE = 0.72  # of the backdrop's height

_CAMERA = Track(
    pose(),
    pose(x=-3),
    waves=(Wave(pose(x=9, y=3, angle=0.004), 1.9, 0.6), Wave(pose(x=-2, y=7, angle=0.003), 2.3, 2.2)),
)
BALL = Movement(
    (
        nearer(_CAMERA, 1.2),
        Track(pose(x=-40, y=70), pose(x=9, angle=0.08), waves=(Wave(pose(y=-16), 1.3, 0.92),)),
    )
)


def harbour() -> Scene:
    """Meant for times from -2 to 3."""
    rng = np.random.default_rng(7)
    backdrop = cast(Pixels, cv2.cvtColor(_backdrop(rng), cv2.COLOR_RGB2RGBA))
    drift = Track(pose(x=-215, y=-85), pose(x=4, y=-2), waves=(Wave(pose(angle=0.03), 0.9),))
    swing = Track(pose(x=235, y=-278, angle=0.02), waves=(Wave(pose(angle=0.09), 1.4, 0.9),))
    layers = (
        Layer(backdrop, Movement((_CAMERA,)), endless=True),
        Layer(_balloon(rng), Movement((nearer(_CAMERA, 1.05), drift))),
        Layer(_lantern(rng), Movement((nearer(_CAMERA, 1.2), swing, Track(pose(y=115))))),
        Layer(_ball(rng), BALL),
    )
    return Scene(layers, HEIGHT, WIDTH)


def _backdrop(rng: np.random.Generator) -> Pixels:
    height, width = (round((side + 2 * _MARGIN) * DENSITY) for side in (HEIGHT, WIDTH))
    shore = round(height * _SHORE)
    land = _sky(rng, shore, width)
    for tallest, shade, lit in ((0.36, (0.16, 0.1, 0.14), 0.1), (0.27, (0.03, 0.03, 0.06), 0.4)):
        _add_skyline(rng, land, tallest, shade, lit)
    y, x = np.indices((height - shore, width), np.float32)
    waves = cv2.resize(clouds(rng, height - shore, width // 8, 8), (width, height - shore))
    water = cv2.remap(land, x + waves * (2 + y / 25), shore - 1 - 1.3 * y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    water = cv2.GaussianBlur(water, (0, 0), 1.2) * (0.45 * np.exp(0.25 * waves))[..., None] + (0.005, 0.015, 0.035)
    return np.vstack([land, water], dtype=np.float32)


def _sky(rng: np.random.Generator, height: int, width: int) -> Pixels:
    y, x = np.indices((height, width)) / height
    sky = _gradient(y, [(0.02, 0.05, 0.2), (0.07, 0.11, 0.33), (0.36, 0.2, 0.34), (0.95, 0.42, 0.2), (1.3, 0.7, 0.25)])
    to_sun = np.hypot(x - 1.2, y - 0.66)[..., None]
    cover = np.clip(0.3 + 0.55 * cv2.resize(clouds(rng, height, width // 3, 70, 0.68), (width, height)), 0, 1)
    cloud = _gradient(y, [(0.08, 0.08, 0.17), (0.38, 0.19, 0.26), (0.85, 0.33, 0.22), (0.5, 0.2, 0.16)])
    sky += (cloud - sky) * 0.8 * cover[..., None]
    sky += np.exp(-to_sun / 0.09) * (2.2, 1.0, 0.3) + np.clip((0.05 - to_sun) * height, 0, 1) * (5.0, 4.4, 2.4)
    return sky.astype(np.float32)


def _add_skyline(
    rng: np.random.Generator, land: Pixels, tallest: float, shade: tuple[float, float, float], lit: float
) -> None:
    """Draws towers up to `tallest` of the picture's height, with the share `lit` of their windows alight."""
    height, width = land.shape[:2]
    left = 0
    while left < width:
        tower = land[round(height * (1 - tallest * rng.uniform(0.3, 1))) :, left : left + rng.integers(30, 75)]
        tower[:] = np.multiply(shade, rng.uniform(0.7, 1.4))
        for row in range(8, tower.shape[0] - 8, 13):
            for column in range(5, tower.shape[1] - 8, 10):
                glow = rng.lognormal(0, 0.7) * np.array([1.2, rng.uniform(0.6, 0.9), rng.uniform(0.2, 0.5)])
                window = tower[row : row + 7, column : column + 5]
                window[:] = glow if rng.random() < lit else window * 1.35
        left += tower.shape[1] + rng.integers(0, 9)


def _sphere(diameter: int) -> tuple[Values, Values, Plane]:
    """Longitude, latitude and coverage of a globe's face."""
    side = round(diameter * DENSITY)
    y, x = (np.indices((side, side)) + 0.5) / side * 2 - 1
    latitude = np.arcsin(y)
    return np.arcsin(np.clip(x / np.cos(latitude), -1, 1)), latitude, shapes.ellipse(side, side)


def _ball(rng: np.random.Generator) -> Pixels:
    longitude, latitude, coverage = _sphere(BALL_DIAMETER)
    palette = np.array(
        [(0.8, 0.04, 0.03), (0.75, 0.72, 0.68), (0.02, 0.2, 0.7), (0.85, 0.55, 0.02), (0.02, 0.45, 0.15)]
    )
    around, from_pole = np.arctan2(latitude + 0.3, longitude - 0.2), np.hypot(latitude + 0.3, longitude - 0.2)
    panels = np.where(from_pole < 0.16, 1, np.floor(around / np.pi * 5).astype(int) % 5)
    shade = (0.2 + 0.8 * np.cos(longitude) * np.cos(latitude)) * np.exp(
        0.1 * clouds(rng, len(coverage), len(coverage), 10)
    )
    return cut_out((palette[panels] * shade[..., None]).astype(np.float32), coverage, 0.3)


def _balloon(rng: np.random.Generator) -> Pixels:
    height, width = round(170 * DENSITY), round(120 * DENSITY)
    y, x = np.meshgrid(np.linspace(0, 1, height), np.linspace(-1, 1, width), indexing="ij")
    dome = np.sqrt(np.maximum(1 - (y / 0.35 - 1) ** 2, 0))
    radius = np.where(y < 0.5, dome, np.interp(y, (0.5, 0.62, 0.82), (0.903, 0.66, 0.16))) + 1e-3
    longitude = np.arcsin(np.clip(x / radius, -1, 1))
    gores = np.floor(longitude / 0.33).astype(int) + np.floor(y * 9).astype(int)
    palette = np.array([(0.7, 0.05, 0.04), (0.85, 0.45, 0.04), (0.75, 0.65, 0.5), (0.03, 0.25, 0.35)])
    shade = (0.4 + 0.3 * np.sin(longitude) + 0.3 * np.cos(longitude)) * np.exp(0.08 * clouds(rng, height, width, 12))
    picture = np.where((y < 0.82)[..., None], palette[gores % 4] * shade[..., None], (0.05, 0.025, 0.015))
    flame = np.exp(-((x / 0.07) ** 2) - ((y - 0.85) / 0.03) ** 2)
    basket, ropes = (y > 0.92) & (np.abs(x) < 0.13), (y > 0.8) & (np.abs(np.abs(x) - 0.125) < 0.012)
    coverage = np.maximum(((np.abs(x) < radius) & (y < 0.82)) | basket | ropes, flame)
    return cut_out((picture + flame[..., None] * (6, 3.5, 0.8)).astype(np.float32), coverage.astype(np.float32), 0.4)


def _lantern(rng: np.random.Generator) -> Pixels:
    """A lit paper globe at the foot of its cord."""
    longitude, latitude, globe = _sphere(84)
    facing = np.cos(longitude) * np.cos(latitude)
    paper = (0.7 + 0.3 * np.cos(latitude * 26)) * (1 - 0.5 * np.cos(longitude * 5) ** 40)
    paper *= np.exp(0.15 * clouds(rng, len(globe), len(globe), 14))
    glow = _gradient(facing**3, [(0.4, 0.02, 0.01), (0.9, 0.12, 0.02), (1.6, 0.5, 0.06), (3.5, 2.0, 0.5)])
    picture = np.where((np.abs(latitude) < 1.1)[..., None], glow * paper[..., None], 0.015)
    cord = np.zeros((round(170 * DENSITY), len(globe)), np.float32)
    cord[:, len(globe) // 2 - 1 : len(globe) // 2 + 2] = 1
    whole = np.vstack([np.full((*cord.shape, 3), 0.015), picture], dtype=np.float32)
    return cut_out(whole, np.vstack([cord, globe]), 0.3)


def _gradient(position: Values, colours: list[tuple[float, float, float]]) -> Values:
    """The colours, spread evenly over positions from 0 to 1."""
    stops = np.linspace(0, 1, len(colours))
    return np.dstack([np.interp(position, stops, channel) for channel in zip(*colours, strict=True)])
