"""Reading one image file through OpenImageIO."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast, get_args

import OpenImageIO as oiio

from twinshutter.errors import InputError
from twinshutter.frame import Channel, ChannelType, Header, Window
from twinshutter.io.half import from_half
from twinshutter.io.source import Codes, StoredFrame

# These formats can reach their last row without decoding the rows before it.
_SEEKABLE_FORMATS = ("openexr", "dpx", "tiff")

# Otherwise a truncated JPEG is read without complaint, with grey in place of what is lost.
oiio.attribute("imageinput:strict", 1)


def set_threads(count: int) -> None:
    oiio.attribute("threads", count)
    oiio.attribute("exr_threads", count if count > 1 else -1)  # -1 works on the calling thread


def read_header(path: Path) -> Header:
    with _opened(path) as image:
        return _header(path, image)


def read_image(path: Path) -> StoredFrame:
    with _opened(path) as image:
        header = _header(path, image)
        types = {channel.type for channel in header.channels}
        stored = types.pop() if len(types) == 1 else "float"
        codes = image.read_image(stored)
        if codes is None or image.has_error:
            raise _damaged(path, image.geterror())
        return StoredFrame(header, from_half(codes) if stored == "half" else cast(Codes, codes))


def check_complete(path: Path) -> None:
    """Finds a truncated file by reading its last row, in the formats where that is cheap."""
    with _opened(path) as image:
        spec = image.spec()
        cheap = image.format_name() in _SEEKABLE_FORMATS and not spec.tile_width
        if cheap and image.read_scanline(spec.y + spec.height - 1, 0, "float") is None:
            raise _damaged(path, image.geterror())


def one_line(message: str) -> str:
    """The first line of a library's error, ready to stand inside a sentence."""
    return message.strip().partition("\n")[0].rstrip(". ") or "no reason given"


@contextmanager
def _opened(path: Path) -> Iterator[oiio.ImageInput]:
    try:
        # OpenImageIO reports a missing or forbidden file as being of an unknown format.
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)  # multiplying by alpha is right only after decoding
    image = oiio.ImageInput.open(str(path), hints)
    if image is None:
        raise InputError(f"{path} is damaged, or of a kind that cannot be read: {one_line(oiio.geterror())}.")
    try:
        yield image
    finally:
        image.close()


def _damaged(path: Path, reason: str) -> InputError:
    return InputError(f"{path} is truncated or damaged ({one_line(reason)}). Restore it.")


def _header(path: Path, image: oiio.ImageInput) -> Header:
    spec = image.spec()
    if spec.deep:
        raise InputError(f"{path} is a deep image, which cannot be retimed. Flatten it first.")
    if image.format_name() == "openexr" and spec.get_int_attribute("oiio:subimages", 1) > 1:
        raise InputError(f"{path} has several parts, and only single-part files are read. Merge or split the parts.")
    channels = []
    for index, name in enumerate(spec.channelnames):
        stored = str(spec.channelformat(index))
        if stored not in get_args(ChannelType):
            raise InputError(f"{path} stores {name} as {stored}; only 8- to 16-bit integers, half and float are read.")
        channels.append(Channel(name, cast(ChannelType, stored)))
    metadata = {attribute.name: attribute.value for attribute in spec.extra_attribs if _readable(attribute)}
    return Header(
        tuple(channels),
        Window(spec.x, spec.y, spec.width, spec.height),
        Window(spec.full_x, spec.full_y, spec.full_width, spec.full_height),
        cast(str | None, metadata.pop("oiio:ColorSpace", None)),
        metadata,
    )


def _readable(attribute: oiio.ParamValue) -> bool:
    """Unset DPX fields hold arbitrary bytes, which are not text."""
    value = attribute.value
    return not isinstance(value, str) or not any("\udc80" <= letter <= "\udcff" for letter in value)
