from fractions import Fraction
from itertools import chain, pairwise
from math import floor

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from twinshutter.bridge.sampled import curve_text
from twinshutter.timing.chunks import chunk_of
from twinshutter.timing.input_speed import InputSpeed
from twinshutter.timing.mapping import Bounced, ConstantSpeed, Held, Looped, RateChange, Reversed
from twinshutter.timing.nuke_curve import parse_nuke_curve
from twinshutter.timing.ramps import OutputSpeed

QUICK = settings(max_examples=100, derandomize=True, deadline=None, database=None)
SOURCES = st.builds(lambda first, count: range(first, first + count), st.integers(-20, 2000), st.integers(1, 60))
SPEEDS = st.fractions(Fraction(1, 20), 4, max_denominator=100)


@st.composite
def speed_curves(draw, start=1, kinds="KLS"):
    frames = np.cumsum([start, *draw(st.lists(st.integers(1, 20), max_size=5))])
    keys = (f"{draw(st.sampled_from(kinds))} x{frame} {draw(SPEEDS)}" for frame in frames)
    return parse_nuke_curve("{curve " + " ".join(keys) + "}", "speed_curve")


@QUICK
@given(SOURCES, SPEEDS, st.booleans())
def test_a_steady_speed_ends_with_the_last_frame_inside_the_source(source, speed, backwards):
    timing = ConstantSpeed(source, -speed if backwards else speed)
    first, last, beyond = map(timing.source_time, (timing.frames[0], timing.frames[-1], timing.frames.stop))
    assert first == source[-backwards]
    assert source[0] <= last <= source[-1]
    assert not source[0] <= beyond <= source[-1]
    assert Reversed(ConstantSpeed(source, -timing.speed), source).source_time(timing.frames[-1]) == last


@QUICK
@given(SOURCES, st.integers(1, 120), st.integers(1, 120))
def test_a_rate_change_keeps_the_duration(source, before, after):
    timing = RateChange(source, Fraction(before), Fraction(after))
    assert len(timing.frames) == 1 or abs(len(timing.frames) - Fraction(len(source) * after, before)) <= 0.5
    assert timing.source_time(timing.frames[-1]) <= source[-1]


@QUICK
@given(SOURCES, SPEEDS, st.integers(-9999, 9999), st.sampled_from([Held, Looped, Bounced]))
def test_past_the_ends_stays_in_the_source(source, speed, frame, way):
    assert source[0] <= way(ConstantSpeed(source, speed), source).source_time(frame) <= source[-1]


@QUICK
@given(speed_curves(kinds="KL"))
def test_a_positive_speed_advances_on_every_frame_at_that_speed(curve):
    source = range(1, 40)
    for timing, is_input in (OutputSpeed(curve, source, 1), False), (InputSpeed(curve, source, 1), True):
        times = [timing.source_time(frame) for frame in timing.frames[:60]]
        assert times[0] == 1
        assert all(before < after for before, after in pairwise(times))
        moment, step = Fraction(13, 10), Fraction(1, 1000)
        speed = (timing.source_time(moment + step) - timing.source_time(moment - step)) / (2 * step)
        place = timing.source_time(moment) if is_input else moment
        around = [curve.value(place + 4 * side) for side in (-step, step)]
        assert min(around) - 0.002 <= speed <= max(around) + 0.002


@QUICK
@given(speed_curves(kinds="KLSRC"), st.booleans())
def test_a_curve_is_found_again_from_its_samples(curve, through_32_bits):
    samples = np.array([float(curve.value(1 + Fraction(step, 4))) for step in range(4 * 128)])
    found = parse_nuke_curve(
        curve_text(samples.astype(np.float32).astype(float) if through_32_bits else samples, 1), "speed_curve"
    )
    for frame in map(Fraction, (2, 7.3, 33.9, 120)):
        assert abs(found.integral(Fraction(1), frame) - curve.integral(Fraction(1), frame)) < (
            1e-4 if through_32_bits else 1e-7
        )
    assert through_32_bits or len(found.keys) <= 2 * len(curve.keys)


@QUICK
@given(SOURCES, SPEEDS, st.integers(1, 30))
def test_chunks_cover_each_frame_once_and_start_on_intervals(source, speed, count):
    timing = ConstantSpeed(source, speed)
    chunks = [chunk_of(timing.frames, timing, index, count) for index in range(1, count + 1)]
    assert list(chain(*chunks)) == list(timing.frames)
    assert all(chunks) or count > len(timing.frames)
    if len(timing.frames) // count > 1 / speed + 2:
        assert all(floor(timing.source_time(a[-1])) != floor(timing.source_time(b[0])) for a, b in pairwise(chunks))
