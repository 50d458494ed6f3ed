"""Reading one image file through OpenImageIO."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
import OpenImageIO as oiio
from numpy.typing import NDArray

from twinshutter.channels import HIGH_BITS
from twinshutter.errors import InputError, unreadable
from twinshutter.frame import Channel, ChannelType, Header, Window
from twinshutter.io.attributes import read_attributes
from twinshutter.io.half import from_half
from twinshutter.io.parts import join_headers, parts_of, split_uint
from twinshutter.io.pattern import EXR_SUFFIXES
from twinshutter.io.source import Codes, StoredFrame
from twinshutter.limits import require_size

# These formats can reach their last row without decoding the rows before it.
_SEEKABLE_FORMATS = ("openexr", "dpx", "tiff")

# Otherwise a truncated JPEG is read without complaint, with grey in place of what is lost.
oiio.attribute("imageinput:strict", 1)


def set_threads(count: int) -> None:
    oiio.attribute("threads", count)
    oiio.attribute("exr_threads", count if count > 1 else -1)  # -1 works on the calling thread


def read_header(path: Path) -> Header:
    with _opened(path) as image:
        return _joined(path, _part_headers(path, image))


def read_image(path: Path) -> StoredFrame:
    with _opened(path) as image:
        parts = _part_headers(path, image)
        header = _joined(path, parts)
        if not header.parts and header.channels == parts[0].channels:
            return StoredFrame(header, _read_part(path, image, 0, header))
        pixels = np.zeros((header.data_window.height, header.data_window.width, len(header.channels)), np.float32)
        for index, (part, placed) in enumerate(zip(parts, parts_of(header), strict=True)):
            codes = _read_part(path, image, index, part)
            region = pixels[part.data_window.within(header.data_window)]
            for name, stored_name in placed.channels.items():
                source, target = part.names.index(stored_name), header.names.index(name)
                if part.channels[source].type == "uint":
                    whole = _read(path, image, index, range(source, source + 1), "uint")[..., 0]
                    region[..., target], region[..., header.names.index(name + HIGH_BITS)] = split_uint(whole)
                else:
                    region[..., target] = codes[..., source]
        return StoredFrame(header, pixels)


def check_complete(path: Path) -> None:
    """Finds a truncated file by reading its last rows, in the formats where that is cheap."""
    with _opened(path) as image:
        for spec in _part_specs(image):
            cheap = image.format_name() in _SEEKABLE_FORMATS and not spec.tile_width
            if cheap and image.read_scanline(spec.y + spec.height - 1, 0, "float") is None:
                raise damaged(path, image.geterror())


def damaged(path: Path, reason: str) -> InputError:
    return InputError(f"{path} is truncated or damaged ({one_line(reason)}). Restore it.")


def one_line(message: str) -> str:
    """The first line of a library's error, ready to stand inside a sentence."""
    return message.strip().partition("\n")[0].rstrip(". ") or "no reason given"


@contextmanager
def _opened(path: Path) -> Iterator[oiio.ImageInput]:
    try:
        # OpenImageIO reports a missing or forbidden file as being of an unknown format.
        path.open("rb").close()
    except OSError as error:
        raise unreadable(path, error) from error
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)  # multiplying by alpha is right only after decoding
    image = oiio.ImageInput.open(str(path), hints)
    if image is None:
        reason = one_line(oiio.geterror())
        if "Subsampled" in reason:
            raise InputError(f"{path} has subsampled chroma channels, which are not read. Save it as RGB.")
        raise InputError(f"{path} is damaged, or of a kind that cannot be read: {reason}.")
    try:
        yield image
    finally:
        image.close()


def _part_specs(image: oiio.ImageInput) -> Iterator[oiio.ImageSpec]:
    """Moves to each part in turn. The further images of other formats are pages and thumbnails."""
    count = image.spec().get_int_attribute("oiio:subimages", 1) if image.format_name() == "openexr" else 1
    for index in range(count):
        image.seek_subimage(index, 0)
        yield image.spec()


def _part_headers(path: Path, image: oiio.ImageInput) -> list[Header]:
    headers = [_header(path, spec) for spec in _part_specs(image)]
    if image.has_error:
        raise damaged(path, image.geterror())
    return headers


def _joined(path: Path, parts: list[Header]) -> Header:
    window = reduce(operator.or_, (part.data_window for part in parts))
    require_size(path, window.width, window.height, sum(len(part.channels) for part in parts))
    return join_headers(parts)


def _read_part(path: Path, image: oiio.ImageInput, index: int, header: Header) -> Codes:
    types = {channel.type for channel in header.channels}
    stored = types.pop() if len(types) == 1 else "float"
    codes = _read(path, image, index, range(len(header.channels)), stored)
    return from_half(codes) if stored == "half" else codes


def _read(path: Path, image: oiio.ImageInput, index: int, channels: range, stored: str) -> NDArray[Any]:
    codes = image.read_image(index, 0, channels.start, channels.stop, stored)
    if codes is None or image.has_error:
        raise damaged(path, image.geterror())
    return codes


def _header(path: Path, spec: oiio.ImageSpec) -> Header:
    if spec.deep:
        raise InputError(f"{path} is a deep image, which cannot be retimed. Flatten it first.")
    channels = []
    for index, name in enumerate(spec.channelnames):
        stored = str(spec.channelformat(index))
        if stored not in get_args(ChannelType) or (stored == "uint" and path.suffix.lower() not in EXR_SUFFIXES):
            raise InputError(f"{path} stores {name} as {stored}; only 8- to 16-bit integers, half and float are read.")
        channels.append(Channel(name, cast(ChannelType, stored)))
    metadata = read_attributes(spec)
    return Header(
        tuple(channels),
        Window(spec.x, spec.y, spec.width, spec.height),
        Window(spec.full_x, spec.full_y, spec.full_width, spec.full_height),
        cast(str | None, metadata.pop("oiio:ColorSpace", None)),
        metadata,
    )
