"""What an output frame says about itself."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from twinshutter.errors import InputError
from twinshutter.frame import Header
from twinshutter.io.image import read_header
from twinshutter.io.metadata import TIMECODE, TIMECODE_TEXT, timecode
from twinshutter.render.take import Take

SOFTWARE = "Twinshutter"
SOURCE_TIME = "twinshutter:sourceTime"

_EXR_MAGIC = b"v/1\x01"
_LOOKED_AT, _SHORTER_THAN_A_PICTURE = 1 << 20, 4096  # bytes

# These describe how the source file was stored, or a place in time that a retimed frame does not have.
_STALE_PREFIXES = (
    *("oiio:", "openexr:", "tiff:", "png:", "jpeg:", "dpx:", "cineon:", "smpte:"),
    *("nuke/node_hash", "twinshutter:"),
)
_STALE_NAMES = {
    *("compression", "planarconfig", "textureformat", "wrapmodes", "ICCProfile", "CICP"),
    *("FramesPerSecond", TIMECODE_TEXT, "nuke/input/frame_rate", "nuke/input/timecode"),
}


def output_header(take: Take, source: Header, time: Fraction, rate: Fraction | None, elapsed: int | None) -> Header:
    """The header at a source time, from that of a source frame. `elapsed` counts output frames from the first."""
    metadata = _lasting(source.metadata) | {"Software": SOFTWARE, SOURCE_TIME: str(time)}
    if rate:
        metadata["FramesPerSecond"] = rate.limit_denominator(10_000).as_integer_ratio()
    if rate and take.rate and elapsed is not None and (code := timecode(take.source.header, take.rate)):
        at_start = code + (take.plates.frames.start - take.source.frames.start)
        metadata[TIMECODE] = (at_start.at_rate(rate) + elapsed).packed(), 0
    parts = tuple(replace(part, metadata=_lasting(part.metadata)) for part in source.parts)
    return replace(source, channels=take.header.channels, metadata=metadata, parts=parts)


def is_own_render(path: Path) -> bool:
    try:
        metadata = read_header(path).metadata
    except InputError:
        return False
    # A compositor's file may carry our attributes from upstream, along with its own.
    passed_on = "nuke/node_hash" in metadata
    return metadata.get("Software") == SOFTWARE and SOURCE_TIME in metadata and not passed_on


def is_wreck(path: Path) -> bool:
    """Whether a file is what is left of a frame that was cut off within its header, or that lost its content."""
    try:
        with path.open("rb") as file:
            start = file.read(_LOOKED_AT)
    except OSError:
        return False
    try:
        read_header(path)
    except InputError:
        too_short = len(start) < _SHORTER_THAN_A_PICTURE and _EXR_MAGIC.startswith(start[:4])
        return too_short or not start.strip(b"\0") or f"string\0\x0b\0\0\0{SOFTWARE}".encode() in start
    return False


def _lasting(metadata: Mapping[str, object]) -> dict[str, object]:
    items = metadata.items()
    return {name: value for name, value in items if name not in _STALE_NAMES and not name.startswith(_STALE_PREFIXES)}
