"""The timing that a take's settings ask for."""

from collections.abc import Callable
from fractions import Fraction

from twinshutter.errors import InputError, UsageError
from twinshutter.io.metadata import timecode
from twinshutter.render.settings import CURVES, Settings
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
from twinshutter.timing.reading import is_file_name, is_timeline, parse_curve, read_text

_PAST_ENDS: dict[str, Callable[[Timing, range], Timing]] = {"hold": Held, "loop": Looped, "bounce": Bounced}


def curve_file(settings: Settings) -> str | None:
    """The file that a curve setting names."""
    curves = filter(None, (getattr(settings, setting.name) for setting in CURVES))
    return next(filter(is_file_name, curves), None)


def timing_of(take: Take, settings: Settings, file_text: str | None = None) -> tuple[Timing, Fraction | None]:
    """The timing, and the output's frame rate where it is known. `file_text` stands for a curve's file."""
    source = take.plates.frames
    start = source.start if settings.start_frame is None else settings.start_frame
    curves = [setting for setting in CURVES if getattr(settings, setting.name) is not None]
    if curves:
        given = getattr(settings, curves[0].name)
        try:
            text = (file_text or read_text(given)) if is_file_name(given) else given
            if is_timeline(given):
                timing, rate = _from_timeline(take, settings, text, start)
            else:
                timing, rate = _from_curve(source, settings, curves[0].name, text, start), take.rate
        except ValueError as error:
            named = f"{curves[0].flag} {given[:300]}" if is_file_name(given) else curves[0].flag
            raise InputError(f"{named} cannot be used: {error}.") from error
    else:
        timing, rate = (
            _directed(Renumbered(_steady(take, settings), start), source, settings),
            settings.fps or take.rate,
        )
    if settings.past_ends in _PAST_ENDS:
        timing = _PAST_ENDS[settings.past_ends](timing, source)
    return Rounded(timing, source) if settings.interpolation == "frame" else timing, rate


def _steady(take: Take, settings: Settings) -> Timing:
    source = take.plates.frames
    if settings.freeze is not None:
        return Excerpt(source, settings.freeze, Fraction(0))
    if settings.fps is None:
        return ConstantSpeed(source, settings.speed or Fraction(1))
    if take.rate is None:
        raise UsageError(f"{take.source.name} does not say its frame rate, which --fps needs. Pass --fps-in.")
    return RateChange(source, take.rate, settings.fps)


def _from_curve(source: range, settings: Settings, setting: str, text: str, start: int) -> Timing:
    if setting == "input_speed_curve":
        return InputSpeed(parse_curve(text, setting, source.start), source, start, settings.reverse)
    curve = parse_curve(text, setting, start)
    if setting == "frame_curve":
        return FrameCurve(curve, settings.start_frame)
    return _directed(OutputSpeed(curve, source, start), source, settings)


def _from_timeline(take: Take, settings: Settings, text: str, start: int) -> tuple[Timing, Fraction | None]:
    from twinshutter.timing.otio import Media, clip_timing  # only timelines pay for importing OpenTimelineIO

    source = take.source
    code = timecode(source.header, take.rate) if take.rate else None
    media = Media(source.frames, source.pattern is not None, code, settings.fps_in)
    return clip_timing(text, settings.clip, media, start)


def _directed(timing: Timing, source: range, settings: Settings) -> Timing:
    return Reversed(timing, source) if settings.reverse else timing
