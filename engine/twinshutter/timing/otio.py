"""The timing of one clip in an OpenTimelineIO file."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import opentimelineio as otio

from twinshutter.timing.mapping import Excerpt
from twinshutter.timing.rates import standard_rate
from twinshutter.timing.timecode import Timecode

# Editors also export retimes as plain effects, which only their names give away.
_TIME_EFFECT_NAME = re.compile(r"time.?(warp|remap|effect)|speed|freeze|motion.?control|^retime$", re.IGNORECASE)


@dataclass(frozen=True)
class Media:
    """The footage that stands for a clip's media."""

    frames: range
    numbered: bool  # whether its frame numbers are its own, as a sequence's are and a movie's are not
    timecode: Timecode | None = None  # of its first frame
    rate: Fraction | None = None  # overrules the clip's


def clip_timing(text: str, name: str | None, media: Media, start: int) -> tuple[Excerpt, Fraction]:
    """The clip's timing and its timeline's rate. Raises ValueError with the cause."""
    try:
        document = otio.core.deserialize_json_from_string(text)
        clip = _choose_clip(document, name)
        used = clip.trimmed_range()
    except (otio.exceptions.OTIOError, KeyError, TypeError) as error:
        raise ValueError(f"it is not a timeline that can be read ({error})") from error
    reference = clip.media_reference
    media_rate = media.rate or _rate((reference.available_range or used).start_time)
    timeline_rate = _rate(getattr(document, "global_start_time", None) or used.duration)
    count = round(_seconds(used.duration) * timeline_rate)
    if count < 1:
        raise ValueError(f"the clip {clip.name!r} has no frames")
    origin = _source_time(_seconds(used.start_time) * media_rate, reference, media_rate, media)
    return Excerpt(range(start, start + count), origin, _speed(clip) * media_rate / timeline_rate), timeline_rate


def _choose_clip(document: Any, name: str | None) -> Any:
    if isinstance(document, otio.schema.Clip):
        clips = [document]
    else:
        found = document.find_clips() if hasattr(document, "find_clips") else []
        clips = [clip for clip in found if getattr(clip.parent(), "kind", None) != otio.schema.TrackKind.Audio]
    chosen = [clip for clip in clips if name in (None, clip.name)]
    chosen = chosen or [clip for place, clip in enumerate(clips, 1) if name == str(place)]
    if len(chosen) == 1:
        return chosen[0]
    if not clips:
        raise ValueError("it holds no video clip")
    listed = ", ".join(f"{place} {clip.name!r}" for place, clip in enumerate(clips[:12], 1))
    raise ValueError(f"pass --clip with the name or number of one of its {len(clips)} clips: {listed}")


def _speed(clip: Any) -> Fraction:
    speed, item = Fraction(1), clip
    while item is not None:
        for effect in item.effects:
            if not effect.enabled:
                continue
            if item is clip and isinstance(effect, otio.schema.LinearTimeWarp):  # a FreezeFrame is one, at 0
                speed *= _exact(effect.time_scalar)
            elif isinstance(effect, otio.schema.TimeEffect) or _TIME_EFFECT_NAME.search(effect.effect_name):
                title = effect.effect_name or effect.name or effect.schema_name()
                raise ValueError(
                    f"{item.name!r} has the time effect {title!r}, which cannot be read; export it as a baked curve"
                )
        item = item.parent()
    return speed


def _source_time(position: Fraction, reference: Any, rate: Fraction, media: Media) -> Fraction:
    """Where a position in the clip's media, counted in frames, lies in the footage."""
    available = reference.available_range
    offset = position - _seconds(available.start_time) * rate if available else position
    if available and media.numbered and isinstance(reference, otio.schema.ImageSequenceReference):
        return int(reference.start_frame) + offset
    if media.timecode and 0 <= position - media.timecode.count < len(media.frames):
        return media.frames[0] + position - media.timecode.count
    if not available:
        return position if media.numbered else media.frames[0] + position
    length = round(_seconds(available.duration) * rate)
    if length != len(media.frames):
        raise ValueError(
            f"the clip's media has {length} frames and the source {len(media.frames)}, with no timecode in common; "
            "retime the clip's own media, or give a curve"
        )
    return media.frames[0] + offset


def _rate(time: Any) -> Fraction:
    if not time.rate > 0:
        raise ValueError(f"it has a rate of {time.rate}")
    return standard_rate(_exact(time.rate))


def _seconds(time: Any) -> Fraction:
    return _exact(time.value) / _rate(time)


def _exact(value: float) -> Fraction:
    """The simple fraction that a float stands for, such as a third."""
    return Fraction(str(value)).limit_denominator(10**6)
