import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinshutter.timing.frame_list import format_frames, parse_frames


@pytest.mark.parametrize(
    ("text", "frames"),
    [
        ("1001-1005x2,1200", (1001, 1003, 1005, 1200)),
        ("1 5", (1, 5)),
        ("1 - 3, 7,", (1, 2, 3, 7)),
        ("1\N{EN DASH}3", (1, 2, 3)),
        ("1-5 X 2", (1, 3, 5)),
        ("-5--3", (-5, -4, -3)),
        ("-1-1", (-1, 0, 1)),
        ("7-7,7", (7,)),
        ("3-1", (3, 2, 1)),
        ("0008-0010", (8, 9, 10)),
    ],
)
def test_lists(text, frames):
    assert parse_frames(text) == frames


@pytest.mark.parametrize("text", ["1-10:5", "", "1.5", "a-b", "1-", "1-10y2"])
def test_refusals_show_the_right_form(text):
    with pytest.raises(ValueError, match=r"\dx\d"):
        parse_frames(text)


@pytest.mark.parametrize("text", ["1-10x0", "1-999999999"])
def test_impossible_ranges_are_refused(text):
    with pytest.raises(ValueError, match=r"."):
        parse_frames(text)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.sets(st.integers(-30, 30), min_size=1))
def test_a_printed_list_reads_back(frames):
    assert parse_frames(format_frames(frames)) == tuple(sorted(frames))
