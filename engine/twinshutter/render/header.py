"""What an output frame says about itself."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from twinshutter.errors import InputError
from twinshutter.frame import Channel, ChannelType, Header
from twinshutter.io.image import read_header
from twinshutter.io.metadata import largest_code
from twinshutter.render.take import Take

SOFTWARE = "Twinshutter"
SOURCE_TIME = "twinshutter:sourceTime"

# These describe how the source file was stored, or a place in time that a retimed frame does not have.
_STALE_PREFIXES = ("oiio:", "openexr:", "tiff:", "png:", "jpeg:", "dpx:", "cineon:", "smpte:", "nuke/node_hash")
_STALE_NAMES = {"compression", "planarconfig", "textureformat", "wrapmodes", "ICCProfile", "CICP", "FramesPerSecond"}
_COLOUR_NAMES = {"chromaticities", "colorInteropID", "acesImageContainerFlag"}
_HALF_HOLDS = 4095  # the top code of the deepest integers whose noise is still above half's rounding


def output_header(take: Take, source: Header, time: Fraction) -> Header:
    """The header at a source time, from that of the source frame before it."""
    settings, decoder = take.settings, take.plates.main
    stale = _STALE_NAMES | _COLOUR_NAMES if decoder.encoding.linear_space else _STALE_NAMES
    metadata = {
        name: value
        for name, value in source.metadata.items()
        if name not in stale and not name.startswith(_STALE_PREFIXES)
    }
    metadata |= {"Software": SOFTWARE, SOURCE_TIME: str(time)}
    if rate := settings.fps or take.rate:
        metadata["FramesPerSecond"] = rate.limit_denominator(10_000).as_integer_ratio()
    channels = source.channels
    if take.calibration.sensor.cfa:
        channels = (*(Channel(name, channels[0].type) for name in "RGB"), *channels[1:])
    channels = tuple(Channel(channel.name, _output_type(channel, source, settings.depth)) for channel in channels)
    return replace(source, channels=channels, colorspace=decoder.colorspace, metadata=metadata)


def is_own_render(path: Path) -> bool:
    try:
        metadata = read_header(path).metadata
    except InputError:
        return False
    # A compositor's file may carry our attributes from upstream, along with its own.
    passed_on = "nuke/node_hash" in metadata
    return metadata.get("Software") == SOFTWARE and SOURCE_TIME in metadata and not passed_on


def _output_type(channel: Channel, source: Header, depth: str) -> ChannelType:
    if depth != "auto":
        return "half" if depth == "half" else "float"
    if top_code := largest_code(source):
        return "half" if top_code <= _HALF_HOLDS else "float"
    return channel.type
