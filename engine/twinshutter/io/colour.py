"""Colour spaces, through OpenColorIO."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.errors import InputError, UsageError
from twinshutter.io.image import one_line

if TYPE_CHECKING:
    import PyOpenColorIO as ocio

BUILT_IN_CONFIG = "ocio://studio-config-latest"
_WIDE_GAMUT_TAG = re.compile(r"(g22|g24|srgb)_(rec2020|p3d65)_scene")
_PROBE_TOLERANCE = 1e-3  # relative; a config's matrices are rounded to about six digits


@dataclass(frozen=True)
class Encoding:
    """How stored values relate to linear light."""

    name: str
    linear_space: str | None = None  # what decoding gives; None where the primaries are unknown
    to_linear: Callable[[Pixels], Pixels] | None = None  # on three channels; None if the values are linear already
    per_channel: bool = True  # whether one curve, applied to each channel alone, does the same


LINEAR = Encoding("linear")


def _cineon_to_linear(values: Pixels) -> Pixels:
    """Kodak's curve: black at code 95, white at 685, and 0.002 density a code on a negative of gamma 0.6."""
    decades_per_code = 0.002 / 0.6
    black = 10 ** ((95 - 685) * decades_per_code)
    return ((10 ** ((values * 1023 - 685) * decades_per_code) - black) / (1 - black)).astype(np.float32)


_CINEON = Encoding("cineon", None, _cineon_to_linear)
_OWN_ENCODINGS = {"linear": LINEAR, "cineon": _CINEON, "kodaklog": _CINEON}
_SHORT_NAMES = {"srgb": "srgb_rec709_scene", **dict.fromkeys(("rec709", "rec.709", "g24_rec709_scene"), "g24_rec709")}


def active_config() -> str:
    return os.environ.get("OCIO") or BUILT_IN_CONFIG


def not_in_config(flag: str, name: str, known: Sequence[str]) -> UsageError:
    nearest = get_close_matches(name, known, n=3, cutoff=0.3) or known[:3]
    return UsageError(f"{flag} {name} is not in {active_config()}. Nearest: {', '.join(map(repr, nearest))}.")


def applying(processor: "ocio.CPUProcessor") -> Callable[[Pixels], Pixels]:
    def convert(values: Pixels) -> Pixels:
        result = np.array(values, np.float32, order="C")
        processor.applyRGB(result)
        return result

    return convert


def on_layer(convert: Callable[[Pixels], Pixels], values: Pixels) -> Pixels:
    """Converts three channels, or one as a grey."""
    if values.shape[2] == 3:
        return convert(values)
    return np.ascontiguousarray(convert(values.repeat(3, axis=2))[..., 1:2])


def named_encoding(name: str) -> Encoding:
    """The colour space that a user names, from `$OCIO` or else the built-in config."""
    config_name = active_config()
    # A studio's config comes first: its own "linear" or "sRGB" says more than ours.
    encoding = _look_up(name, config_name) if config_name != BUILT_IN_CONFIG else None
    encoding = encoding or _plain_encoding(name.lower()) or _look_up(name, config_name)
    if encoding is None:
        known = [*_OWN_ENCODINGS, *_SHORT_NAMES, *load_config(config_name).getColorSpaceNames()]
        raise not_in_config("--colorspace", name, known)
    return encoding


def tagged_encoding(tag: str) -> Encoding | None:
    """The colour space that a file's tag names. Tags are standard names, which a studio's config may lack."""
    if wide := _WIDE_GAMUT_TAG.fullmatch(tag):
        curve = _look_up(f"{wide[1]}_rec709", BUILT_IN_CONFIG)
        return curve and replace(curve, name=tag, linear_space=f"lin_{wide[2]}_scene")
    return _plain_encoding(tag.lower()) or _look_up(tag, BUILT_IN_CONFIG)


def _plain_encoding(name: str) -> Encoding | None:
    return _look_up(_SHORT_NAMES[name], BUILT_IN_CONFIG) if name in _SHORT_NAMES else _OWN_ENCODINGS.get(name)


@cache
def load_config(config_name: str) -> "ocio.Config":
    import PyOpenColorIO as ocio  # linear sources never pay for it

    try:
        return ocio.Config.CreateFromFile(config_name)
    except (ocio.Exception, ocio.ExceptionMissingFile) as error:
        raise InputError(f"The config {config_name} cannot be read: {one_line(str(error))}. Check $OCIO.") from error


@cache
def _look_up(name: str, config_name: str) -> Encoding | None:
    import PyOpenColorIO as ocio

    config = load_config(config_name)
    space = config.getColorSpace(name)
    if space is None:
        return None
    try:
        return LINEAR if space.isData() else _encoding_of(config, space)
    except (ocio.Exception, ocio.ExceptionMissingFile) as error:
        raise InputError(f"{config_name} cannot make {name} linear: {one_line(str(error))}.") from error


def _encoding_of(config: "ocio.Config", space: "ocio.ColorSpace") -> Encoding:
    import PyOpenColorIO as ocio

    def conversion_to(target: "ocio.ColorSpace") -> Callable[[Pixels], Pixels]:
        # The default optimisation approximates powers, to about one part in ten thousand.
        return applying(config.getProcessor(space, target).getOptimizedCPUProcessor(ocio.OPTIMIZATION_LOSSLESS))

    working = config.getColorSpace(ocio.ROLE_SCENE_LINEAR)
    if working is None:
        raise ocio.Exception("it has no scene_linear role")
    linear = [working, *(other for other in config.getColorSpaces() if other.getEncoding() == "scene-linear")]
    if space.getName() in (other.getName() for other in linear):
        return Encoding(space.getName(), space.getInteropID() or space.getName())
    # Keeping the primaries keeps each channel's clip level, which a merge depends on.
    target = next((target for target in linear if _keeps_primaries(conversion_to(target))), working)
    convert = conversion_to(target)
    return Encoding(space.getName(), target.getInteropID() or target.getName(), convert, _is_per_channel(convert))


def _keeps_primaries(convert: Callable[[Pixels], Pixels]) -> bool:
    """Whether raising one channel from black leaves the other two where they were."""
    black, *primaries = convert(0.75 * np.eye(4, 3, -1, np.float32)[None])[0]
    change = np.array(primaries) - black
    return bool(np.abs(change - np.diag(change.diagonal())).max() < _PROBE_TOLERANCE * change.max())


def _is_per_channel(convert: Callable[[Pixels], Pixels]) -> bool:
    """Whether colours decode as their channels do when each is a grey."""
    colours = np.array([[[0.2, 0.5, 0.8], [0.9, 0.3, 0.6], [0.4, 0.7, 0.25]]], np.float32)
    greys = convert(colours.reshape(1, -1, 1).repeat(3, axis=2))[..., 1].reshape(colours.shape)
    return bool(np.allclose(convert(colours), greys, rtol=_PROBE_TOLERANCE, atol=1e-5))
