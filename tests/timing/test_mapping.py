from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from twinshutter.timing.mapping import ConstantSpeed, RateChange


def times(timing):
    return [timing.source_time(frame) for frame in timing.frames]


def test_two_frames_at_half_speed_give_three():
    timing = ConstantSpeed(range(1001, 1003), Fraction(1, 2))
    assert timing.frames == range(1001, 1004)
    assert times(timing) == [1001, 1001.5, 1002]


def test_a_negative_speed_starts_from_the_last_frame():
    assert times(ConstantSpeed(range(1, 6), Fraction(-3, 2))) == [5, 3.5, 2]


def test_24_to_60_steps_by_two_fifths_and_holds_the_tail():
    timing = RateChange(range(1, 25), Fraction(24), Fraction(60))
    assert times(timing) == [1 + Fraction(2, 5) * step for step in range(58)] + [24, 24]
    assert timing.source_time(61) == 25


def test_ntsc_never_drifts():
    timing = RateChange(range(24_000_000), Fraction(24000, 1001), Fraction(60))
    assert len(timing.frames) == 60_060_000
    assert timing.source_time(30_030_000) == 12_000_000


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(-50, 50), st.integers(1, 50), st.fractions(-8, 8, max_denominator=50).filter(bool))
def test_the_output_is_every_frame_that_lies_inside_the_source(first, count, speed):
    source = range(first, first + count)
    timing = ConstantSpeed(source, speed)
    inside = [
        source[0] <= timing.source_time(frame) <= source[-1] for frame in range(first - 1, timing.frames.stop + 1)
    ]
    assert inside == [False, *[True] * len(timing.frames), False]
