"""Writing one image file through OpenImageIO."""

from pathlib import Path

import numpy as np
import OpenImageIO as oiio
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.errors import InputError, UsageError
from twinshutter.frame import Frame, Header
from twinshutter.io.atomic import atomic_write
from twinshutter.io.exr_rows import append_rows
from twinshutter.io.half import HALF_MAX, to_half
from twinshutter.io.image import check_complete, one_line

# A bare pair or list of numbers does not say which of EXR's attribute types it was.
_ATTRIBUTE_TYPES = {
    "FramesPerSecond": "rational",
    "captureRate": "rational",
    "smpte:TimeCode": "timecode",
    "smpte:KeyCode": "keycode",
    "worldtocamera": "matrix",
    "worldtoscreen": "matrix",
    "worldtoNDC": "matrix",
}


def write_image(path: Path, frame: Frame, compression: str = "zip") -> bool:
    """Writes atomically, in the format that the suffix names. Returns whether a value was too large for half."""
    output = oiio.ImageOutput.create(path.suffix.removeprefix("."))
    if output is None:
        raise UsageError(f"{path} cannot be written: {one_line(oiio.geterror())}.")
    pixels = _within_half_range(frame)
    by_rows = output.format_name() == "openexr" and compression == "none"
    with atomic_write(path) as partial:
        opened = output.open(str(partial), _spec(frame.header, compression))
        written = opened and (by_rows or output.write_image(_as_stored(frame.header, pixels)))
        if not (output.close() and written):
            raise OSError(one_line(output.geterror()))
        if by_rows:
            append_rows(partial, frame.header, pixels)
        try:
            check_complete(partial)  # closing does not report a disk that filled during the last buffered write
        except InputError as error:
            raise OSError("only a part of it reached the disk") from error
    return pixels is not frame.pixels


def _as_stored(header: Header, pixels: Pixels) -> Pixels | NDArray[np.float16]:
    all_half = all(channel.type == "half" for channel in header.channels)
    return to_half(pixels) if all_half else np.ascontiguousarray(pixels)


def _within_half_range(frame: Frame) -> Pixels:
    """The frame's own array, or a copy in which finite values that half would turn to infinity are limited."""
    pixels = frame.pixels
    is_half = np.array([channel.type == "half" for channel in frame.header.channels])
    if not is_half.any() or (pixels.min() >= -HALF_MAX and pixels.max() <= HALF_MAX):
        return pixels
    too_large = (np.abs(pixels) > HALF_MAX) & np.isfinite(pixels) & is_half
    return np.where(too_large, pixels.clip(-HALF_MAX, HALF_MAX), pixels) if too_large.any() else pixels


def _spec(header: Header, compression: str) -> oiio.ImageSpec:
    data, display = header.data_window, header.display_window
    types = [channel.type for channel in header.channels]
    spec = oiio.ImageSpec(data.width, data.height, len(types), types[0])
    if len(set(types)) > 1:
        spec.channelformats = tuple(map(oiio.TypeDesc, types))
    spec.channelnames = header.names
    spec.alpha_channel = header.names.index("A") if "A" in header.names else -1
    spec.x, spec.y = data.x, data.y
    spec.full_x, spec.full_y, spec.full_width, spec.full_height = display.x, display.y, display.width, display.height
    for name, value in header.metadata.items():
        _set_attribute(spec, name, value)
    if header.colorspace:
        spec.attribute("oiio:ColorSpace", header.colorspace)
    spec.attribute("compression", compression)
    return spec


def _set_attribute(spec: oiio.ImageSpec, name: str, value: object) -> None:
    if isinstance(value, str | int | float):
        spec.attribute(name, value)
    elif isinstance(value, tuple) and value:
        element = {str: "string", int: "int"}.get(type(value[0]), "float")
        spec.attribute(name, oiio.TypeDesc(_ATTRIBUTE_TYPES.get(name, f"{element}[{len(value)}]")), value)
