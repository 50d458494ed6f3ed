from fractions import Fraction

import pytest

from twinshutter.timing.rates import parse_rate, parse_speed


@pytest.mark.parametrize("text", ["0.25", ".25", "25%", " 25 % ", "1/4", "1 / 4", "0.25x", "+0.25", "2.5e-1", "6/24"])
def test_spellings_of_a_quarter(text):
    assert parse_speed(text) == Fraction(1, 4)


@pytest.mark.parametrize("text", ["-150%", "\N{MINUS SIGN}1.5", "-3/2"])
def test_negative_speeds(text):
    assert parse_speed(text) == Fraction(-3, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("0,25", "point"), ("1/0", "zero"), ("0%", "never"), ("nan", "number"), ("", "number"), ("1e999999", "number")],
)
def test_bad_speeds_name_their_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_speed(text)


@pytest.mark.parametrize(
    ("text", "rate"),
    [
        ("23.976", Fraction(24000, 1001)),
        ("23.98", Fraction(24000, 1001)),
        ("29.97 fps", Fraction(30000, 1001)),
        ("119.88", Fraction(120000, 1001)),
        ("2997/100", Fraction(2997, 100)),
        ("24", 24),
        ("12.5", Fraction(25, 2)),
        ("1000", 1000),
    ],
)
def test_rates(text, rate):
    assert parse_rate(text) == rate
