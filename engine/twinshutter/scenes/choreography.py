"""Random movements for cameras and things. Speeds are in pixels a frame."""

import numpy as np

from twinshutter.scenes.movement import Ripple, Track, Values, Wave, pose
from twinshutter.scenes.pictures import log_uniform

FASTEST = 80.0


def camera_track(rng: np.random.Generator, size: float) -> Track:
    """Locked off, a steady pan, a smooth curve or hand-held; `size` is the frame's longer side."""
    kind = rng.choice(["locked", "pan", "curve", "hand"], p=[0.2, 0.25, 0.2, 0.35])
    if kind == "locked":
        return Track(pose())
    speed = _speed(rng, 6, 0.2) * (0.7 if kind == "hand" else 1)
    velocity = _drift(rng, speed, size)
    if kind == "pan":
        return Track(pose(), velocity)
    if kind == "curve":
        return Track(pose(), velocity * 0.7, waves=(_sway(rng, speed * 0.6, size, rng.uniform(0.2, 1.2)),))
    # A hand sways at 1 to 4 Hz and trembles at up to 15, which at 24 frames a second is past half the frame rate.
    shake = min(log_uniform(rng, 0.7, 16), 2 + speed)
    bands = ((0.3, 1.2, 1.0), (1.0, 2.5, 0.6), (2.5, 7.0, 0.35))
    waves = [_sway(rng, shake * share * rng.random(), size, rng.uniform(low, high)) for low, high, share in bands * 2]
    return Track(pose(), velocity, waves=tuple(waves))


def nearer(camera: Track, parallax: float) -> Track:
    """The camera's track as it appears for something nearer than the backdrop."""
    scale = 1 + (parallax - 1) * pose(x=1, y=1, zoom=1)
    waves = tuple(Wave(wave.amplitude * scale, wave.frequency, wave.phase) for wave in camera.waves)
    return Track(camera.start, camera.velocity * scale, camera.acceleration * scale, waves)


def backdrop_track(rng: np.random.Generator, camera: Track, size: float) -> Track:
    """A wall or a floor seen at an angle, whose nearer side slides faster as the camera travels."""
    tilt_x, tilt_y = rng.normal(0, 0.12 / size, 2)
    start = pose(angle=rng.normal(0, 0.2), tilt_x=tilt_x, tilt_y=tilt_y)
    pan = float(np.hypot(*(pose() + camera.velocity)[:2]))
    slant = min(pan / size, 0.08) * rng.normal(0, 0.5) if rng.random() < 0.4 else 0
    return Track(start, pose(shear=slant))


def body_track(rng: np.random.Generator, place: Values, size: float, flying: bool = False) -> Track:
    """Something `size` pixels across that is at `place` at time 0: at rest, cruising, thrown or swinging."""
    start = pose(x=place[0], y=place[1], angle=rng.uniform(0, 2 * np.pi))
    if flying:
        speed = rng.uniform(10, FASTEST * 0.8)
        pull = _heading(rng, speed * rng.uniform(0, 0.35))
        return Track(start, _heading(rng, speed) + pose(angle=rng.normal(0, 0.3)), pull)
    kind = rng.choice(["rest", "cruise", "thrown", "swing"], p=[0.2, 0.3, 0.2, 0.3])
    if kind == "rest":
        return Track(start)
    speed = _speed(rng, 5, 0.2) * 0.8
    size = max(size, 4 * speed)
    velocity = _drift(rng, speed, size) + pose(angle=rng.normal(0, speed / size) * (rng.random() < 0.4))
    if kind == "swing":
        return Track(start, velocity * 0.6, waves=(_sway(rng, speed * 0.6, size, log_uniform(rng, 0.3, 2.5)),))
    return Track(start, velocity, _heading(rng, speed * rng.uniform(0.05, 0.4) * (kind == "thrown")))


def limb_tracks(rng: np.random.Generator, joint: Values, length: float) -> tuple[Track, Track]:
    """A swing about a joint of a body, and the offset that puts the limb's end on that joint."""
    frequency = log_uniform(rng, 0.3, 1.8)
    angle = min(_speed(rng, 8, 1) / 2 / length / frequency, 0.9)
    start = pose(x=joint[0], y=joint[1], angle=np.arctan2(joint[1], joint[0]) + rng.normal(0, 0.5))
    return Track(start, waves=(Wave(pose(angle=angle), frequency, _phase(rng)),)), Track(pose(x=0.45 * length))


def ripple(rng: np.random.Generator) -> Ripple:
    wavelength = log_uniform(rng, 70, 400)
    # Drawing interpolates positions over a few pixels, which stays within 0.04 pixels up to this curvature.
    amplitude = min(rng.uniform(0.2, 1) * 4e-4 * wavelength**2, 0.04 * wavelength)
    return Ripple(amplitude, wavelength, rng.choice([-1, 1]) * log_uniform(rng, 0.15, 1.2), _phase(rng))


def _speed(rng: np.random.Generator, median: float, least: float) -> float:
    speed = rng.lognormal(np.log(median), 1.35)
    return speed if least <= speed <= FASTEST else log_uniform(rng, least, FASTEST)


def _drift(rng: np.random.Generator, speed: float, size: float) -> Values:
    """Mostly travel, with some turning, zooming and tilting that move the edges by a part of the same speed."""
    rate = min(speed / size, 0.06) * log_uniform(rng, 0.05, 1.2)
    spreads = pose(angle=1, zoom=1, stretch=0.25, shear=0.25, tilt_x=0.4 / size, tilt_y=0.4 / size)
    return _heading(rng, speed) + rate * spreads * np.clip(rng.normal(size=spreads.shape), -2, 2)


def _sway(rng: np.random.Generator, speed: float, size: float, frequency: float) -> Wave:
    return Wave(_drift(rng, speed, size) / frequency, frequency, _phase(rng))


def _heading(rng: np.random.Generator, length: float) -> Values:
    angle = _phase(rng)
    return pose(x=length * np.cos(angle), y=length * np.sin(angle))


def _phase(rng: np.random.Generator) -> float:
    return rng.uniform(0, 2 * np.pi)
