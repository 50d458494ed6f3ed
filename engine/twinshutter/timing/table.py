"""A baked curve as a table: frame and value, or values alone, as Nuke and spreadsheets write them."""

import csv
import re
from collections.abc import Sequence
from fractions import Fraction

from twinshutter.limits import MOST_KEYS
from twinshutter.timing.curve import Curve
from twinshutter.timing.rates import parse_fraction

_NUMERIC = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[\d.,/eE+-]*\s?%?")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_FRAME_FIRST = re.compile(r"(output )?frames?(\W+(speed|value|source).*)?")
_VALUE_FIRST = re.compile(r"[^\t]*(speed|value)[^\t]*\t.*|[^\t]*\t(?!.*speed).*(output|record).*")

_Row = tuple[int, list[str]]  # a line's number, and its cells


def parse_table(text: str, first_frame: int) -> Curve:
    """Values without frames start at `first_frame`. Raises ValueError with the cause."""
    if "\0" in text:
        raise ValueError("it is not UTF-8 text; save it as CSV")
    rows = _rows(text)
    start = next((index for index, (_, cells) in enumerate(rows) if _starts_data(cells)), None)
    if start is None:
        raise ValueError("it holds neither a Nuke curve nor rows of numbers")
    data = [(line, _without_notes(cells)) for line, cells in rows[start:]]
    headings = [cell.lower() for cell in rows[start - 1][1]] if start else []
    columns = len(data[0][1])
    if columns > 2:
        raise ValueError(f"line {data[0][0]} has {columns} columns; keep only the frame and the value")
    if columns == 1 and _FRAME_FIRST.fullmatch(" ".join(headings)):
        raise ValueError("it has a column of frames but no values; add them, or head a column of values as value")
    headings = headings[:columns] if len(headings) >= columns else []
    order = -1 if _VALUE_FIRST.fullmatch("\t".join(headings)) else 1
    in_percent = bool(headings and re.search("%$|\\(%\\)|percent", headings[::order][-1]))
    decimal_comma = _has_decimal_commas(data)

    points: dict[Fraction, Fraction] = {}
    for index, (line, cells) in enumerate(data):
        if len(cells) != columns:
            raise ValueError(
                f"lines {data[0][0]} and {line} have {columns} and {len(cells)} columns; fill the empty cell"
            )
        *frame, value = (_number(line, cell, decimal_comma) for cell in cells[::order])
        if in_percent and not cells[::order][-1].endswith("%"):
            value /= 100
        if columns == 1 and line != data[0][0] + index:
            raise ValueError(f"there is a gap before line {line}; fill it, or add a column of frames")
        if points.setdefault(frame[0] if frame else Fraction(first_frame + index), value) != value:
            raise ValueError(f"line {line} gives frame {float(frame[0]):g} a second value")
    return Curve.through(sorted(points.items()))


def _rows(text: str) -> list[_Row]:
    lines = [(number, line.rstrip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in lines if re.search(r"\w", line) and not re.match(r'[\s"]*#', line)]
    if len(lines) > MOST_KEYS:
        raise ValueError(f"it has over {MOST_KEYS:,} rows")
    sample = next((line for _, line in reversed(lines) if re.match(r"\W*\d", line)), "")
    spaced = re.fullmatch(r"\s*\S*\d +[-\d]\S*", sample)
    delimiter = next((mark for mark in ";\t|," if mark in sample and not (spaced and mark == ",")), " ")
    try:
        split = [
            (number, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))) for number, line in lines
        ]
    except csv.Error as error:
        raise ValueError(f"it is not a table: {error}") from error
    return [(number, [cell.strip() for cell in cells if cell.strip()]) for number, cells in split]


def _starts_data(cells: Sequence[str]) -> bool:
    return bool(cells and _NUMERIC.fullmatch(cells[0]))


def _without_notes(cells: list[str]) -> list[str]:
    return cells[:2] + [cell for cell in cells[2:] if _NUMERIC.fullmatch(cell)]


def _has_decimal_commas(data: Sequence[_Row]) -> bool:
    cells = [(line, cell) for line, row in data for cell in row if _NUMERIC.fullmatch(cell)]
    with_comma = [(line, cell) for line, cell in cells if "," in cell]
    if with_comma and (
        any("." in cell for _, cell in cells) or all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in with_comma)
    ):
        line, cell = with_comma[0]
        raise ValueError(f"the comma in {cell!r} on line {line} may mark decimals or thousands; use only points")
    return bool(with_comma)


def _number(line: int, cell: str, decimal_comma: bool) -> Fraction:
    digits = cell.removesuffix("%")
    try:
        value = parse_fraction(digits.replace(",", ".") if decimal_comma else digits)
    except ValueError as error:
        raise ValueError(f"{cell[:40]!r} on line {line} is not a number") from error
    return value if digits == cell else value / 100
