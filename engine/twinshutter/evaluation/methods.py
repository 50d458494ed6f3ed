"""The ways of making in-between frames that an evaluation compares."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

from twinshutter.frame import Frame
from twinshutter.render.retimer import Retimer
from twinshutter.render.settings import ENGINE, TABLE, Settings

# Given the product's retimer for a take and a source frame, a method gives frames between that one and the next.
FrameAt: TypeAlias = Callable[[Fraction], Frame]
Method: TypeAlias = Callable[[Retimer, int], FrameAt]


def product(retimer: Retimer, number: int) -> FrameAt:
    return retimer.frame_at


def straight_line(retimer: Retimer, number: int) -> FrameAt:
    """Two merged frames, retimed as an ordinary take, hold no sign of a curve."""
    engine = {setting.name: getattr(retimer.settings, setting.name) for setting in TABLE if setting.group == ENGINE}
    ends = [retimer.frame_at(end).pixels for end in (number, number + 1)]
    return Retimer(
        ends, replace(Settings(layout="none", texture="smooth", cuts="none"), **engine), first_frame=number
    ).frame_at


METHODS: Mapping[str, Method] = {"Twinshutter": product, "straight line": straight_line}
