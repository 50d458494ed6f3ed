"""Between the parts of a file and one frame, which holds every channel in one window with the beauty first."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Plane
from twinshutter.channels import HIGH_BITS, find_beauty
from twinshutter.frame import Channel, Frame, Header, Part

_IDENTITY = ("name", "view")
# OpenEXR requires the first three to be the same in every part.
_SHARED = ("PixelAspectRatio", "smpte:TimeCode", "chromaticities", "FramesPerSecond", "Software")
_LOW_BITS = 24  # as many as a float holds exactly


def join_headers(parts: Sequence[Header]) -> Header:
    """Channels outside the beauty's part are named after their own part, as in depth_left.Z."""
    main = _beauty_part(parts)
    names = [_names_in_frame(part, prefixed=part is not main) for part in parts]
    taken: set[str] = set()
    for own in names:
        for index, name in enumerate(own):
            while own[index] in taken:
                own[index] = name = f"_{name}"
            taken.add(name)
    grouped = [
        [Channel(name, channel.type) for name, channel in zip(own, part.channels, strict=True)]
        for own, part in zip(names, parts, strict=True)
    ]
    in_main = next(channels for channels, part in zip(grouped, parts, strict=True) if part is main)
    beauty = [in_main[index] for index in find_beauty(main.names)]
    channels = [*dict.fromkeys([*beauty, *in_main, *(channel for group in grouped for channel in group)])]
    channels += [Channel(channel.name + HIGH_BITS, "uint") for channel in channels if channel.type == "uint"]
    if len(parts) == 1:
        return replace(main, channels=tuple(channels))

    def own_metadata(part: Header) -> dict[str, object]:
        return {key: value for key, value in part.metadata.items() if part is not main or key in _IDENTITY}

    inherited = {key: value for key, value in parts[0].metadata.items() if key in _SHARED}
    return Header(
        tuple(channels),
        reduce(operator.or_, (part.data_window for part in parts)),
        main.display_window,
        main.colorspace or parts[0].colorspace,
        inherited | {key: value for key, value in main.metadata.items() if key not in _IDENTITY},
        tuple(
            Part(dict(zip(own, part.names, strict=True)), part.data_window, own_metadata(part))
            for own, part in zip(names, parts, strict=True)
        ),
    )


def parts_of(header: Header) -> tuple[Part, ...]:
    """The parts to store. A channel that no part lists joins the beauty's."""
    parts = header.parts or (Part({}, header.data_window, {}),)
    listed = {name for part in parts for name in part.channels}
    loose = {name: name for name in header.names if name not in listed and not name.endswith(HIGH_BITS)}
    main = next((part for part in parts if header.names[0] in part.channels), parts[0])
    kept = [{name: stored for name, stored in part.channels.items() if name in header.names} for part in parts]
    return tuple(
        replace(part, channels=channels | loose, metadata={**header.metadata, **part.metadata})
        if part is main
        else replace(part, channels=channels)
        for part, channels in zip(parts, kept, strict=True)
        if channels or part is main
    )


def split_frame(frame: Frame) -> list[Frame]:
    """Each part as a frame of its own. A uint channel's bits stand in its pixels, in place of a float's."""
    header = frame.header
    if not header.parts and all(channel.type != "uint" for channel in header.channels):
        return [frame]
    shared = {key: value for key, value in header.metadata.items() if key in _SHARED}
    frames = []
    for part in parts_of(header):
        region = frame.pixels[part.data_window.within(header.data_window)]
        indices = [header.names.index(name) for name in part.channels]
        pixels = region.take(indices, axis=2)
        channels = [header.channels[index] for index in indices]
        for place, channel in enumerate(channels):
            if channel.type == "uint":
                high = region[..., header.names.index(channel.name + HIGH_BITS)]
                pixels.view(np.uint32)[..., place] = join_uint(pixels[..., place], high)
        stored = tuple(Channel(part.channels[channel.name], channel.type) for channel in channels)
        metadata = {key: value for key, value in part.metadata.items() if key not in _SHARED} | shared
        frames.append(
            Frame(Header(stored, part.data_window, header.display_window, header.colorspace, metadata), pixels)
        )
    return frames


def split_uint(values: NDArray[np.uint32]) -> tuple[Plane, Plane]:
    """The low and the high bits."""
    high, low = np.divmod(values, 1 << _LOW_BITS)
    return low.astype(np.float32), high.astype(np.float32)


def join_uint(low: Plane, high: Plane) -> NDArray[np.uint32]:
    low_bits = np.rint(low).clip(0, (1 << _LOW_BITS) - 1).astype(np.uint32)
    return (low_bits | np.rint(high).clip(0, 255).astype(np.uint32) << _LOW_BITS).astype(np.uint32, copy=False)


def _beauty_part(parts: Sequence[Header]) -> Header:
    if len(parts) == 1:
        return parts[0]
    owners = [part for part in parts for _ in part.channels]
    return owners[find_beauty([name for part in parts for name in _names_in_frame(part, prefixed=True)])[0]]


def _names_in_frame(part: Header, prefixed: bool) -> list[str]:
    prefix = f"{part.metadata.get('name', 'part')}." if prefixed else ""
    return [name if name.startswith(prefix) else prefix + name for name in part.names]
