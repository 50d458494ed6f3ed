"""A curve from what a user gives: Nuke's text itself, or the name of a file."""

from pathlib import Path

from twinshutter.limits import MOST_TEXT_BYTES
from twinshutter.timing.curve import Curve
from twinshutter.timing.nuke_curve import is_nuke_curve, parse_nuke_curve
from twinshutter.timing.table import parse_table


def is_timeline(given: str) -> bool:
    return given.lower().endswith(".otio")


def is_file_name(given: str) -> bool:
    return not is_nuke_curve(given)


def parse_curve(text: str, setting: str, first_frame: int) -> Curve:
    """A table of values alone starts at `first_frame`. Raises ValueError with the cause."""
    return parse_nuke_curve(text, setting) if is_nuke_curve(text) else parse_table(text, first_frame)


def read_text(name: str, way_out: str = "name a file, or write keys as in {curve x1 1 x50 25}") -> str:
    try:
        with Path(name).open("rb") as file:
            content = file.read(MOST_TEXT_BYTES + 1)
    except OSError as error:
        raise ValueError(f"{error.strerror}; {way_out}") from error
    if len(content) > MOST_TEXT_BYTES:
        raise ValueError(f"it is over {MOST_TEXT_BYTES >> 20} MB")
    return content.decode("utf-8-sig", "replace")
