"""A curve from what a user gives: Nuke's text itself, or the name of a file."""

from pathlib import Path

from twinshutter.timing.curve import Curve
from twinshutter.timing.nuke_curve import is_nuke_curve, parse_nuke_curve
from twinshutter.timing.table import parse_table

_MOST_BYTES = 64 << 20


def is_timeline(given: str) -> bool:
    return given.lower().endswith(".otio")


def is_file_name(given: str) -> bool:
    return not is_nuke_curve(given)


def read_curve(given: str, setting: str, first_frame: int) -> Curve:
    """A table of values alone starts at `first_frame`. Raises ValueError with the cause."""
    text = read_text(given) if is_file_name(given) else given
    return parse_nuke_curve(text, setting) if is_nuke_curve(text) else parse_table(text, first_frame)


def read_text(name: str) -> str:
    try:
        with Path(name).open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise ValueError(f"{error.strerror}; name a file, or write keys as in {{curve x1 1 x50 25}}") from error
    if len(content) > _MOST_BYTES:
        raise ValueError(f"it is over {_MOST_BYTES >> 20} MB; keep only the timing's curve")
    return content.decode("utf-8-sig", "replace")
