"""From linear light to another colour space or a display, through OpenColorIO."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.errors import InputError, UsageError
from twinshutter.io.colour import BUILT_IN_CONFIG, active_config, applying, load_config, not_in_config
from twinshutter.io.image import one_line

if TYPE_CHECKING:
    import PyOpenColorIO as ocio

REC709 = "lin_rec709_scene"

_REC709_CHROMATICITIES = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06, 0.3127, 0.3290)
_XYZ_PRIMARIES = (1, 0, 0, 1, 0, 0)
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_REVIEW_DISPLAY, _VIDEO_VIEW = "Rec.1886 Rec.709 - Display", "Un-tone-mapped"  # of the built-in config


@dataclass(frozen=True)
class Conversion:
    convert: Callable[[Pixels], Pixels]  # on three channels
    space: str  # the result's standard name, or else its name in the config
    linear: bool = False


def to_space(source: str, name: str) -> Conversion:
    """`source` is a space of the active config or a standard name; `name` is a space or role of the active config."""
    import PyOpenColorIO as ocio

    config = load_config(active_config())
    target = _find(config, name)
    if target is None:
        raise not_in_config("--output-colorspace", name, list(config.getColorSpaceNames()))
    if target.isData():
        raise UsageError(f"--output-colorspace {name} is for data. Leave it out to keep the source's space.")
    with _explained(source):
        if own := _find(config, source):
            processor = config.getProcessor(own, target)
        else:
            processor = ocio.Config.GetProcessorFromConfigs(
                load_config(BUILT_IN_CONFIG), source, config, target.getName()
            )
        convert = applying(processor.getOptimizedCPUProcessor(ocio.OPTIMIZATION_LOSSLESS))
    working = config.getCanonicalName(ocio.ROLE_SCENE_LINEAR)
    linear = target.getName() == working or target.getEncoding().endswith("linear")
    return Conversion(convert, target.getInteropID() or target.getName(), linear)


def to_display(source: str | None, display: str | None, view: str | None, video: bool) -> Callable[[Pixels], Pixels]:
    """Unknown light is taken for a studio's scene_linear, or else Rec.709. `video` has been tone-mapped already."""
    import PyOpenColorIO as ocio

    config, built_in = load_config(active_config()), active_config() == BUILT_IN_CONFIG
    display = display or (_REVIEW_DISPLAY if built_in else config.getDefaultDisplay())
    if display not in (displays := list(config.getDisplaysAll())):
        raise not_in_config("--display", display, displays)
    view = view or (_VIDEO_VIEW if built_in and video else config.getDefaultView(display))
    if view not in (views := list(config.getViews(display))):
        raise not_in_config("--view", view, views)
    shown = config.getColorSpace(config.getDisplayViewColorSpaceName(display, view)) or config.getColorSpace(display)
    if shown and shown.getInteropID().endswith("_display") and "_rec709_" not in shown.getInteropID():
        raise UsageError(f"--display {display} is not a Rec.709 or sRGB display, which a review movie is for.")
    source = source or (REC709 if built_in else ocio.ROLE_SCENE_LINEAR)
    with _explained(source):
        if own := _find(config, source):
            processor = config.getProcessor(own.getName(), display, view, ocio.TRANSFORM_DIR_FORWARD)
        else:
            processor = ocio.Config.GetProcessorFromConfigs(
                load_config(BUILT_IN_CONFIG), source, config, display, view, ocio.TRANSFORM_DIR_FORWARD
            )
        return applying(processor.getDefaultCPUProcessor())


def matrix_to_rec709(chromaticities: Sequence[float]) -> NDArray[np.float64]:
    """From the x and y of red, green, blue and white, as EXR gives them. Whites are matched, except that of XYZ."""
    own, rec709 = _to_xyz(chromaticities), _to_xyz(_REC709_CHROMATICITIES)
    if tuple(chromaticities[:6]) != _XYZ_PRIMARIES:
        gains = (_BRADFORD @ rec709.sum(axis=1)) / (_BRADFORD @ own.sum(axis=1))
        own = np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD @ own)
    return np.linalg.solve(rec709, own).astype(np.float64)


def _to_xyz(chromaticities: Sequence[float]) -> NDArray[np.float64]:
    x, y = np.reshape(chromaticities, (4, 2)).T
    columns = np.array([x, y, 1 - x - y])
    return np.asarray(columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3] / y[3]))


def _find(config: "ocio.Config", name: str) -> "ocio.ColorSpace | None":
    by_standard_name = (space for space in config.getColorSpaces() if space.getInteropID() == name)
    return config.getColorSpace(name) or next(by_standard_name, None)


@contextmanager
def _explained(source: str) -> Iterator[None]:
    import PyOpenColorIO as ocio

    try:
        yield
    except (ocio.Exception, ocio.ExceptionMissingFile) as error:
        raise InputError(
            f"{active_config()} cannot convert from {source}: {one_line(str(error))}. "
            "Pass --colorspace with one of its names, or give it an aces_interchange role."
        ) from error
