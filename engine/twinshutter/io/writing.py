"""Writing one image file through OpenImageIO."""

import tempfile
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from twinshutter.arrays import Pixels
from twinshutter.errors import InputError, UsageError
from twinshutter.frame import Frame, Header
from twinshutter.io.atomic import atomic_write
from twinshutter.io.attributes import write_attributes
from twinshutter.io.checksum import CHECKSUM, seal
from twinshutter.io.exr_rows import append_rows
from twinshutter.io.half import HALF_MAX, to_half
from twinshutter.io.image import check_complete, one_line
from twinshutter.io.parts import split_frame


def write_image(path: Path, frame: Frame, compression: str = "zip") -> bool:
    """Writes atomically, in the format that the suffix names. Returns whether a value was too large for half."""
    output = oiio.ImageOutput.create(path.suffix.removeprefix("."))
    if output is None:
        raise UsageError(f"{path} cannot be written: {one_line(oiio.geterror())}.")
    pixels = _within_half_range(frame)
    parts = split_frame(Frame(frame.header, pixels))
    with atomic_write(path) as partial:
        if output.format_name() == "openexr" and compression == "none" and len(parts) == 1:
            _write_uncompressed(partial, parts[0])
        else:
            _write_parts(output, partial, parts, compression)
        try:
            check_complete(partial)  # closing does not report a disk that filled during the last buffered write
        except InputError as error:
            raise OSError("only a part of it reached the disk") from error
        if CHECKSUM in frame.header.metadata:
            seal(partial)
    return pixels is not frame.pixels


def _write_uncompressed(path: Path, part: Frame) -> None:
    output = oiio.ImageOutput.create("exr")
    if output is None or not (output.open(str(path), _spec(part.header, "none")) and output.close()):
        raise OSError(one_line(output.geterror() if output else oiio.geterror()))
    append_rows(path, part.header, part.pixels)


def _write_parts(output: oiio.ImageOutput, path: Path, parts: list[Frame], compression: str) -> None:
    name, specs = str(path), tuple(_spec(part.header, compression) for part in parts)
    written = output.open(name, specs) if specs[1:] else output.open(name, specs[0])
    for index, (part, spec) in enumerate(zip(parts, specs, strict=True)):
        written = written and (not index or output.open(name, spec, "AppendSubimage")) and _write_pixels(output, part)
    if not (output.close() and written):
        raise OSError(one_line(output.geterror()))


def _write_pixels(output: oiio.ImageOutput, part: Frame) -> bool:
    types = {channel.type for channel in part.header.channels}
    if "uint" not in types:
        return output.write_image(to_half(part.pixels) if types == {"half"} else np.ascontiguousarray(part.pixels))
    # From Python, OpenImageIO takes one type for all channels and would round IDs. From a file, it copies them exactly.
    with tempfile.TemporaryDirectory() as folder:
        staged = Path(folder) / "part.exr"
        _write_uncompressed(staged, part)
        image = oiio.ImageInput.open(str(staged))
        copied = image is not None and output.copy_image(image)
        return image is not None and image.close() and copied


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
    write_attributes(spec, header.metadata)
    if header.colorspace:
        spec.attribute("oiio:ColorSpace", header.colorspace)
    spec.attribute("compression", compression)
    return spec
