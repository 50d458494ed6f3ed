"""Speeds and frame rates as exact fractions, read from text as people type it."""

import re
from fractions import Fraction

_DECIMAL = r"(?:\d{1,20}\.?\d{0,20}|\.\d{1,20})(?:e[+-]?\d{1,2})?"
_QUOTIENT = re.compile(rf"([+-]?{_DECIMAL})(?:\s*/\s*({_DECIMAL}))?")
_NTSC = Fraction(1000, 1001)


def parse_fraction(text: str) -> Fraction:
    """0.25 or 1/4. Raises ValueError with the cause."""
    found = _QUOTIENT.fullmatch(text.strip().lower().replace("\N{MINUS SIGN}", "-"))
    if not found:
        raise ValueError("write decimals with a point, and no commas" if "," in text else "it is not a number")
    divisor = Fraction(found[2] or 1)
    if not divisor:
        raise ValueError("it divides by zero")
    return Fraction(found[1]) / divisor


def parse_speed(text: str) -> Fraction:
    """0.25, 0.25x, 1/4 or 25%."""
    text = text.strip().lower()
    speed = parse_fraction(text[:-1]) / 100 if text.endswith("%") else parse_fraction(text.removesuffix("x"))
    if not speed:
        raise ValueError("a speed of 0 never reaches the end of the source; see --freeze")
    return speed


def parse_rate(text: str) -> Fraction:
    """24, 23.976, 24000/1001 or 24 fps."""
    rate = parse_fraction(text.strip().lower().removesuffix("fps"))
    return rate if "/" in text else standard_rate(rate)


def standard_rate(rate: Fraction) -> Fraction:
    """Takes 23.976, 23.98, 29.97 and their kin for the NTSC rates that they abbreviate."""
    nominal = round(rate / _NTSC)
    is_ntsc = nominal > 0 and (nominal % 24 == 0 or nominal % 30 == 0) and abs(rate - nominal * _NTSC) < 0.005
    return nominal * _NTSC if is_ntsc else rate
