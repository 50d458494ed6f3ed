"""The timing that a take's settings ask for."""

from collections.abc import Callable
from fractions import Fraction

from twinshutter.errors import InputError, UsageError
from twinshutter.io.metadata import timecode
from twinshutter.render.settings import CURVES
from twinshutter.render.take import Take
from twinshutter.timing.input_speed import InputSpeed
from twinshutter.timing.mapping import (
    Bounced,
    ConstantSpeed,
    Excerpt,
    Held,
    Looped,
    RateChange,
    Renumbered,
    Reversed,
    Rounded,
    Timing,
)
from twinshutter.timing.ramps import FrameCurve, OutputSpeed
from twinshutter.timing.reading import is_file_name, is_timeline, read_curve, read_text

_PAST_ENDS: dict[str, Callable[[Timing, range], Timing]] = {"hold": Held, "loop": Looped, "bounce": Bounced}


def timing_of(take: Take) -> tuple[Timing, Fraction | None]:
    """The timing, and the output's frame rate where it is known."""
    settings, source = take.settings, take.plates.frames
    start = source.start if settings.start_frame is None else settings.start_frame
    curves = [setting for setting in CURVES if getattr(settings, setting.name) is not None]
    if curves:
        given = getattr(settings, curves[0].name)
        try:
            if is_timeline(given):
                timing, rate = _from_timeline(take, given, start)
            else:
                timing, rate = _from_curve(take, curves[0].name, given, start), take.rate
        except ValueError as error:
            named = f"{curves[0].flag} {given[:300]}" if is_file_name(given) else curves[0].flag
            raise InputError(f"{named} cannot be used: {error}.") from error
    else:
        timing, rate = _directed(Renumbered(_steady(take), start), take), settings.fps or take.rate
    if settings.past_ends in _PAST_ENDS:
        timing = _PAST_ENDS[settings.past_ends](timing, source)
    return Rounded(timing, source) if settings.interpolation == "frame" else timing, rate


def _steady(take: Take) -> Timing:
    settings, source = take.settings, take.plates.frames
    if settings.freeze is not None:
        return Excerpt(source, settings.freeze, Fraction(0))
    if settings.fps is None:
        return ConstantSpeed(source, settings.speed or Fraction(1))
    if take.rate is None:
        raise UsageError(f"{take.source.name} does not say its frame rate, which --fps needs. Pass --fps-in.")
    return RateChange(source, take.rate, settings.fps)


def _from_curve(take: Take, setting: str, given: str, start: int) -> Timing:
    source = take.plates.frames
    if setting == "input_speed_curve":
        return InputSpeed(read_curve(given, setting, source.start), source, start, take.settings.reverse)
    curve = read_curve(given, setting, start)
    if setting == "frame_curve":
        return FrameCurve(curve, take.settings.start_frame)
    return _directed(OutputSpeed(curve, source, start), take)


def _from_timeline(take: Take, name: str, start: int) -> tuple[Timing, Fraction | None]:
    from twinshutter.timing.otio import Media, clip_timing  # only timelines pay for importing OpenTimelineIO

    source = take.source
    code = timecode(source.header, take.rate) if take.rate else None
    media = Media(source.frames, source.pattern is not None, code, take.settings.fps_in)
    return clip_timing(read_text(name), take.settings.clip, media, start)


def _directed(timing: Timing, take: Take) -> Timing:
    return Reversed(timing, take.plates.frames) if take.settings.reverse else timing
