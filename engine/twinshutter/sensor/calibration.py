"""Describes the sensor that recorded a take, from a few of its plates and whatever the user already knows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.errors import InputError
from twinshutter.sensor import interleave
from twinshutter.sensor.model import Layout, Noise, Pattern, Plate, Sensor, exposures_by_gain, exposures_by_time
from twinshutter.sensor.noise import measure_noise
from twinshutter.sensor.patches import CLIPPED, SIDE, Patches, sample_patches
from twinshutter.sensor.ratio import Readings, Response, measure_response, read_exposures
from twinshutter.sensor.ripple import find_ripples

DEFAULT_SHUTTER = 180.0  # degrees
_SAMPLE_FRAMES = 3

# Sensors miss their nominal 2 to 64 by a little. Unasked, a ratio must be nearer that range to be believed.
_LEAST_RATIO, _LEAST_DETECTED_RATIO, _GREATEST_RATIO = 1.5, 1.9, 80.0
_LEAST_RESIZED_RATIO = 1.2  # what mixing neighbouring lines can leave of 2
_NEARLY_WHOLE = 0.014  # stops: 1%

_RESIZED = (
    "the plate looks interleaved but was resized, which mixes its two exposures. "
    "Use it at the size it was shot, or pass --layout none."
)


@dataclass(frozen=True)
class Known:
    """What the user said about a take. Each entry beats a measurement, and None leaves it to one."""

    pattern: Pattern | None = None
    width: int | None = None
    phase: tuple[int, int] | None = None
    ratio: float | None = None
    cfa: str | None = None
    shutter: float | None = None  # the long exposure, in degrees
    by_gain: bool | None = None


def sample_frames(frames: range) -> list[int]:
    """The frames to calibrate on: the middle of each third, which avoids slates and fades at the ends."""
    count = min(_SAMPLE_FRAMES, len(frames))
    return [frames[(2 * index + 1) * len(frames) // (2 * count)] for index in range(count)]


def calibrate(plates: Sequence[Plate], known: Known) -> Sensor:
    """Raises InputError, without a file name, if the plates contradict `known` or cannot settle what it leaves open."""
    images = [plate.pixels[..., : plate.beauty] for plate in plates]
    if known.cfa and plates[0].beauty != 1:
        raise InputError("a mosaic has one channel, but the plate is in colour. Leave out --cfa.")
    patches = long_patches = sample_patches(images)
    found: tuple[Sensor, Response] | None
    if known.pattern == "separate" or plates[0].long is not None:
        long_patches = sample_patches(_long_images(plates))
        found = _separate(patches, long_patches, known)
    elif known.pattern is None:
        found = _detected(images, patches, known)
    else:
        found = None if known.pattern == "none" else _declared(images, patches, known)
    if found is None:
        return _ordinary(patches, known)

    sensor, response = found
    exposures = exposures_by_gain if known.by_gain else exposures_by_time
    short, long = exposures(known.ratio or response.ratio, DEFAULT_SHUTTER if known.shutter is None else known.shutter)
    short_noise, long_noise = (
        measure_noise(sample, colours, response.black, CLIPPED)
        for sample, colours in zip((patches, long_patches), interleave.exposure_colours(sensor), strict=True)
    )
    return replace(
        sensor,
        short=short,
        long=long,
        black_offset=response.black,
        short_noise=short_noise or long_noise or Noise(),
        long_noise=long_noise or short_noise or Noise(),
    )


def _ordinary(patches: Patches, known: Known) -> Sensor:
    sensor = Sensor(cfa=known.cfa)
    noise = measure_noise(patches, sensor.colour_tile(), black=0, clip=np.inf) or Noise()
    if known.shutter:
        _, exposure = exposures_by_gain(1, known.shutter)
        sensor = replace(sensor, short=exposure, long=exposure)
    return replace(sensor, short_noise=noise, long_noise=noise)


def _long_images(plates: Sequence[Plate]) -> list[Pixels]:
    images = [plate.long for plate in plates if plate.long is not None]
    if len(images) < len(plates):
        raise InputError("the layout is separate, but there is no long exposure. Name its files with --long.")
    if any(long.shape != (*plate.pixels.shape[:2], plate.beauty) for plate, long in zip(plates, images, strict=True)):
        raise InputError("the long exposure differs from the short one in size or channels. Check --long.")
    return images


def _separate(short: Patches, long: Patches, known: Known) -> tuple[Sensor, Response]:
    sensor = Sensor(Layout("separate"), cfa=known.cfa)
    response = measure_response(read_exposures(short, long, *interleave.exposure_colours(sensor)))
    if response and response.ratio < _LEAST_RATIO:
        raise InputError(
            f"the long exposure is {response.ratio:.2f} times as bright as the short one, not 2 to 64. "
            "Give the short one as the input and the long one as --long, both unscaled."
        )
    # Light changes a little within a long exposure. With no stripes at stake, whole stops are the likelier ratio.
    if response and np.isfinite(stops := np.log2(response.ratio)) and abs(stops - round(stops)) < _NEARLY_WHOLE:
        response = Response(2.0 ** round(stops), response.black)
    return sensor, _usable(response, known)


def _declared(images: Sequence[Pixels], patches: Patches, known: Known) -> tuple[Sensor, Response]:
    """The phase and width of an interleave that the user named."""
    choices = list(interleave.candidates(known.pattern, known.width, known.phase, known.cfa))
    if not choices:
        raise InputError(f"no colour of the {known.cfa} mosaic is in both exposures. Check --layout and --cfa.")
    if "resized" in find_ripples(images).values():
        raise InputError(_RESIZED)
    tile = interleave.mean_tile(patches)
    if sensor := interleave.best_match(tile, choices):
        readings, response, noise = _measure(patches, sensor)
        if response is None or (
            response.ratio > _LEAST_RATIO and interleave.stripes_fill_frame(readings, response, noise)
        ):
            _refuse_doubled(sensor, response, known)
            return sensor, _usable(response, known)
    noise = measure_noise(patches, choices[0].colour_tile(), black=0, clip=CLIPPED) or Noise()
    if noise.read < tile.mean() < CLIPPED or tile.std() > noise.read + 1e-4:
        _refuse_unnamed_mosaic(patches, known)
        raise InputError(
            f"the plate does not alternate exposures as --layout {known.pattern} and its options say. "
            "Use the plate at the size it was shot, or leave them out to detect the layout."
        )
    if len(choices) > 1:
        raise InputError(
            "the plate is too dark, bright or small to show which lines are the short exposure. "
            "Pass --interleave-width and --phase, or a saved profile."
        )
    return choices[0], _usable(None, known)


def _detected(images: Sequence[Pixels], patches: Patches, known: Known) -> tuple[Sensor, Response] | None:
    """The interleave that the plate shows beyond doubt, or None for an ordinary plate."""
    if min(images[0].shape[:2]) < SIDE:
        return None
    ripples = find_ripples(images)
    if "resized" in ripples.values():
        raise InputError(_RESIZED)
    tile = interleave.mean_tile(patches)
    sensor = interleave.best_match(tile, interleave.candidates(None, known.width, known.phase, known.cfa))
    if sensor is None:
        _refuse_unnamed_mosaic(patches, known)
        return None
    if ripples.get(sensor.layout.pattern) == "fence":
        return None
    if patches.shape[1] == 1 and len(known.cfa or "") < 16 and interleave.resembles_mosaic(tile, sensor):
        return None
    readings, response, noise = _measure(patches, sensor)
    if response is None:
        # Lines that are clipped throughout hide the ratio. They are still an exposure if the others hold a picture.
        if not interleave.stripes_fill_frame(readings, Response(2), noise) or readings.short.std() < 1e-3:
            return None
    elif not _is_interleave(readings, response, noise):
        return None
    elif response.ratio < _LEAST_DETECTED_RATIO:
        _refuse_doubled(sensor, response, known)
        return None
    response = _usable(response, known)
    if sensor.cfa and len(sensor.cfa) == 4 and sensor.layout.width == 1:
        sensor = interleave.columns_or_rows(tile, sensor, response)
        if sensor is None:
            raise InputError(
                "the mosaic alternates exposures, but its colours do not show whether by columns or by rows. "
                "Pass --layout columns or --layout rows."
            )
    return sensor, response


def _measure(patches: Patches, sensor: Sensor) -> tuple[Readings, Response | None, Noise]:
    short_colours, long_colours = interleave.exposure_colours(sensor)
    readings = read_exposures(patches, patches, short_colours, long_colours)
    response = measure_response(readings)
    noise = measure_noise(patches[::4], long_colours, response.black if response else 0, CLIPPED)
    return readings, response, noise or Noise()


def _is_interleave(readings: Readings, response: Response, noise: Noise) -> bool:
    return (
        _LEAST_RESIZED_RATIO < response.ratio < np.inf
        and interleave.stripes_fill_frame(readings, response, noise)
        and interleave.exposures_share_picture(readings, response, noise)
    )


def _usable(response: Response | None, known: Known) -> Response:
    """A response with a ratio to render by: the user's, else a believable measurement."""
    if known.ratio:
        return Response(known.ratio, response.black if response else 0)
    if response is None:
        raise InputError(
            "the long exposure is clipped or black throughout, so the exposure ratio cannot be measured. "
            "Pass --ratio, or --layout none if this is an ordinary plate."
        )
    if response.ratio > _GREATEST_RATIO:
        raise InputError(
            f"the exposures differ {response.ratio:.0f} times, not 2 to 64. "
            "Check --colorspace and --black, or pass --ratio."
        )
    return response


def _refuse_doubled(sensor: Sensor, response: Response | None, known: Known) -> None:
    """Single lines at twice their size fit the tile again, but each is mixed with its neighbours."""
    said_to_be_weak = known.ratio is not None and known.ratio <= 2
    if sensor.layout.width == 2 and response and response.ratio < _LEAST_DETECTED_RATIO and not said_to_be_weak:
        raise InputError(_RESIZED)


def _refuse_unnamed_mosaic(patches: Patches, known: Known) -> None:
    """Only runs of two lines give an interleaved mosaic away: single lines repeat as its colours do."""
    if patches.shape[1] > 1 or known.cfa:
        return
    tile = interleave.mean_tile(patches)
    mosaics = (sensor for cfa in ("RGGB", "GRBG") for sensor in interleave.candidates(None, 2, None, cfa))
    sensor = interleave.best_match(tile, mosaics)
    if sensor and not interleave.best_match(tile, [replace(sensor, cfa=None)]):
        readings, response, noise = _measure(patches, sensor)
        if response and _is_interleave(readings, response, noise):
            raise InputError("the plate is an interleaved mosaic. Name its colours with --cfa, such as RGGB.")
