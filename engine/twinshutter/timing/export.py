"""A timing as text for other programs, with a key on every output frame."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

from twinshutter.timing.mapping import Timing

SIGNATURE = "# Twinshutter timing"
_FIRST_LINE = f"{SIGNATURE} v1"


def as_nuke_node(timing: Timing, frames: Sequence[int]) -> str:
    keys = " ".join(f"x{frame} {decimal(timing.source_time(frame))}" for frame in frames)
    return f"{_FIRST_LINE}\nTimeWarp {{\n lookup {{{{curve L {keys}}}}}\n name TwinshutterTiming\n}}\n"


def as_table(timing: Timing, frames: Sequence[int], commas: bool) -> str:
    separator, heading = (",", "output frame,source time") if commas else (" ", "# output frame, source time")
    rows = (f"{frame}{separator}{decimal(timing.source_time(frame))}" for frame in frames)
    return "\n".join([_FIRST_LINE, heading, *rows, ""])


def decimal(time: Fraction, places: int = 9) -> str:
    return f"{Decimal(round(time * 10**places)).scaleb(-places).normalize():f}"
