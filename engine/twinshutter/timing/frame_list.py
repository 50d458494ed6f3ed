"""Lists of frame numbers as text: 1001-1100x2,1200."""

import re
from collections.abc import Iterable

from twinshutter.limits import MOST_FRAMES

_ITEM = re.compile(r"(-?[0-9]{1,9})(?:-(-?[0-9]{1,9})(?:x([0-9]{1,9}))?)?")
_DASHES = str.maketrans("\N{EN DASH}\N{MINUS SIGN}", "--")


def parse_frames(text: str) -> tuple[int, ...]:
    """Each frame once, in the order given. Raises ValueError with the cause."""
    from fileseq.exceptions import FileSeqException  # too slow to import for --help
    from fileseq.frameset import FrameSet

    joined = re.sub(r"(?<=\d)\s*(-(?=\s)|x)\s*", r"\1", text.lower().translate(_DASHES))
    items = re.findall(r"[^,;\s]+", joined)
    if ":" in text:
        raise ValueError("farms disagree on what a colon means; write a step as in 1-10x5")
    if not items or not all(map(_ITEM.fullmatch, items)):
        raise ValueError("write whole frames, ranges and steps, as in 1001-1100x2,1200")
    if sum(map(_count, items)) > MOST_FRAMES:
        raise ValueError(f"it has over {MOST_FRAMES:,} frames")
    try:
        return tuple(int(number) for number in FrameSet(",".join(items)))
    except FileSeqException as error:
        raise ValueError(str(error)) from error


def _count(item: str) -> int:
    [(first, last, step)] = _ITEM.findall(item)
    return abs(int(last or first) - int(first)) // max(int(step or 1), 1) + 1


def format_frames(numbers: Iterable[int]) -> str:
    from fileseq.frameset import FrameSet

    return FrameSet.framesToFrameRange(sorted(set(numbers)))


def brief_frames(numbers: Iterable[int]) -> str:
    """For a message: a long list loses its middle."""
    items = format_frames(numbers).split(",")
    return ",".join(items if len(items) <= 8 else [*items[:7], "...", items[-1]])


def parse_range(text: str) -> range:
    """1001-1100, or every frame of that listed. Raises ValueError with the cause."""
    numbers = parse_frames(text)
    span = range(numbers[0], numbers[-1] + 1)
    if len(numbers) != len(span) or numbers != tuple(span):
        raise ValueError("write the first and the last frame, as in 1001-1100")
    return span
