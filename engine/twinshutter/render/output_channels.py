"""The channels that a take's output has, and how each is stored."""

from dataclasses import replace

from twinshutter.channels import Meaning, classify, matches
from twinshutter.errors import UsageError
from twinshutter.frame import Channel, ChannelType, Header
from twinshutter.io.metadata import largest_code
from twinshutter.render.settings import Settings

_HALF_HOLDS = 4095  # the top code of the deepest integers whose noise is still above half's rounding
_ROUNDS_FLOATS = ("pxr24", "dwaa", "dwab")


def with_output_channels(source: Header, settings: Settings) -> Header:
    rules, channels = settings.channel_rules or (), source.channels
    if settings.cfa:
        channels = (*(Channel(name, channels[0].type) for name in "RGB"), *channels[1:])
    header = replace(source, channels=channels)
    for rule in rules:
        if not any(matches(rule.pattern, name) for name in header.names):
            raise UsageError(
                f"--channel-rules names {rule.pattern!r}, which no channel matches. `twinshutter inspect` lists them."
            )
    meanings = classify(header, rules)
    if Meaning.CRYPTOMATTE in meanings and settings.compression in _ROUNDS_FLOATS:
        raise UsageError(f"--compression {settings.compression} would destroy Cryptomatte's IDs. Use zip or piz.")
    pairs = zip(channels, meanings, strict=True)
    typed = (Channel(channel.name, _type(channel, meaning, source, settings.depth)) for channel, meaning in pairs)
    return replace(header, channels=tuple(typed))


def _type(channel: Channel, meaning: Meaning, source: Header, depth: str) -> ChannelType:
    if channel.type in ("float", "uint") and meaning in (Meaning.PICKED, Meaning.CRYPTOMATTE):
        return channel.type  # rounding would make other IDs of them
    if depth != "auto":
        return "half" if depth == "half" else "float"
    if top_code := largest_code(source):
        return "half" if top_code <= _HALF_HOLDS else "float"
    return channel.type
