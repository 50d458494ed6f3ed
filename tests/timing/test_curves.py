import json
from fractions import Fraction
from itertools import pairwise
from math import log

import numpy as np
import opentimelineio as otio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinshutter import InputError, Job, Retimer, Settings
from twinshutter.timing.nuke_curve import parse_nuke_curve
from twinshutter.timing.table import parse_table


def retimer(count=30, first=1, **options):
    return Retimer(np.zeros((count, 2, 2, 3), np.float32), Settings(quality="draft", **options), first_frame=first)


def times(count=30, first=1, **options):
    timing = retimer(count, first, **options).timing
    return {frame: timing.source_time(frame) for frame in timing.frames}


def test_linear_frame_keys():
    shown = times(frame_curve="{curve L x1 1 x10 10 x20 5}")
    assert (shown[14], min(shown), max(shown)) == (8, 1, 20)


def test_a_falling_speed_is_integrated_exactly():
    assert times(speed_curve="{curve L x1 1 x11 0.5}")[11] - 1 == Fraction(15, 2)


def test_the_position_advances_on_every_frame_across_a_step_in_speed():
    steps = [after - before for before, after in pairwise(times(8, speed_curve="{curve K x1 0.5 x7 0.25}").values())]
    assert steps == [Fraction(1, 2)] * 6 + [Fraction(1, 4)] * 16


def test_an_input_speed_follows_its_differential_equation():
    # dt/df = 1 - (t - 1) / 20, so f - 1 = -20 log(1 - (t - 1) / 20)
    for frame, time in times(11, input_speed_curve="{curve L x1 1 x11 0.5}").items():
        assert -20 * log(1 - (time - 1) / 20) == pytest.approx(frame - 1, abs=1e-6)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(-50, 50), min_size=2, max_size=6), st.sampled_from("KLSRC"))
def test_a_curve_meets_its_keys_and_its_integral_is_the_area_under_it(values, kind):
    curve = parse_nuke_curve(
        f"{{curve {kind} " + " ".join(f"x{3 * n} {v}" for n, v in enumerate(values)) + "}", "speed_curve"
    )
    assert [curve.value(Fraction(3 * n)) for n in range(len(values))] == values
    end = 3 * (len(values) - 1)
    area = sum(float(curve.value(Fraction(2 * n + 1, 40))) for n in range(20 * end)) / 20
    assert float(curve.integral(Fraction(0), Fraction(end))) == pytest.approx(area, abs=0.1)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"reverse": True}, {1: 3, 2: 2, 3: 1}),
        ({"freeze": 1.5}, {1: 1.5, 2: 1.5, 3: 1.5}),
        ({"start_frame": 1001, "speed": 2}, {1001: 1, 1002: 3}),
        ({"input_range": "2-3", "speed": 0.5}, {2: 2, 3: 2.5, 4: 3}),
        ({"speed": 0.75, "interpolation": "frame"}, {1: 1, 2: 2, 3: 3}),
        *(
            ({"frame_curve": "{curve L x1 3 x3 5}", "past_ends": way}, dict(enumerate(shown, 1)))
            for way, shown in (("hold", (3, 3, 3)), ("loop", (3, 1, 2)), ("bounce", (3, 2, 1)))
        ),
    ],
)
def test_ranges_and_directions(options, expected):
    assert times(3, **options) == expected


def test_a_curve_that_leaves_the_source_names_the_frames_before_rendering(tmp_path):
    with pytest.raises(InputError, match="source frames 4-5"):
        Job(retimer(3, frame_curve="{curve L x1 3 x3 5}"), tmp_path / "out.#.exr")


@pytest.mark.parametrize(
    "text",
    [
        "1,1\n5,2.5\n",
        "Ramp for shot 10\r\n\r\nFrame;Source\r\n1;1,0\r\n;\r\n5;2,5\r\n",
        '"frame","value"\n"1","1"\n"5","2.5"',
        "# baked\n1\t1\n5\t2.5",
        "  1   1.0000\n  5   2.5000\n",
        "1\n1.375\n1.75\n2.125\n2.5\n",
        "source frame,output frame\n2.5,5\n1,1",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "ramp.csv").write_text(text, "utf-8-sig", newline="")
    assert times(frame_curve=tmp_path / "ramp.csv") == {n: 1 + Fraction(3, 8) * (n - 1) for n in range(1, 6)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,1,7\n2,2,7", "3 columns"),
        ("1,1\n1,2", "second value"),
        ("1,1\n2,two", "not a number"),
        ("", "neither"),
        ("frame,speed\n1,\n4,", "no values"),
    ],
)
def test_an_ambiguous_table_names_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_table(text, 1)


@pytest.mark.parametrize("suffix", [".nk", ".csv", ".txt"])
def test_an_exported_timing_reads_back(tmp_path, suffix):
    ramp, path = "{curve x1 1 x9 0.3}", tmp_path / f"timing{suffix}"
    Job(retimer(9, speed_curve=ramp, export_timing=path), tmp_path / "out.#.exr").export_timing()
    assert times(9, frame_curve=path) == pytest.approx(times(9, speed_curve=ramp), abs=1e-8)


def timeline(path, *effects):
    def span(start, count):
        return otio.opentime.TimeRange(*(otio.opentime.RationalTime(value, 24) for value in (start, count)))

    clip = otio.schema.Clip("shot", otio.schema.ExternalReference("plate.mov", span(86400, 30)), span(86404, 6))
    clip.effects.extend(effects)
    otio.adapters.write_to_file(otio.schema.timeline_from_clips([clip]), str(path))
    return path


def test_a_timeline_gives_the_clips_start_length_and_speed(tmp_path):
    path = timeline(tmp_path / "cut.otio", otio.schema.LinearTimeWarp(time_scalar=1 / 3))
    assert times(first=1001, frame_curve=path) == {1001 + n: 1005 + Fraction(n, 3) for n in range(6)}


def test_a_time_effect_that_cannot_be_read_is_refused(tmp_path):
    with pytest.raises(InputError, match="Ramp"):
        times(frame_curve=timeline(tmp_path / "cut.otio", otio.schema.TimeEffect(effect_name="Ramp")))
    (tmp_path / "other.otio").write_text(json.dumps({"not": "a timeline"}))
    with pytest.raises(InputError, match="no video clip"):
        times(frame_curve=tmp_path / "other.otio")
