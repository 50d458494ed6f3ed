"""SMPTE timecode, and its packing in EXR, DPX and CinemaDNG."""

import re
from dataclasses import dataclass
from fractions import Fraction
from math import ceil

_TEXT = re.compile(r"(\d\d)[:;](\d\d)[:;](\d\d)([:;.])(\d{2,3})")
_DROP_BIT, _PAIR_BIT = 1 << 6, 1 << 15
_FIELDS = ((24, 0x3F), (16, 0x7F), (8, 0x7F), (0, 0x3F))  # shift and mask of hours, minutes, seconds and frames


@dataclass(frozen=True)
class Timecode:
    count: int  # frames since midnight
    rate: Fraction
    drop: bool = False  # whether labels are skipped to follow the clock; only at multiples of 29.97

    @classmethod
    def unpack(cls, packed: int, rate: Fraction) -> "Timecode | None":
        """None for the junk that writers leave in an unset field."""
        digits = [f"{packed >> shift & mask:x}" for shift, mask in _FIELDS]
        if not all(map(str.isdigit, digits)):
            return None
        hours, minutes, seconds, frames = map(int, digits)
        group = _group(rate)
        frames = frames * group + (group // 2 if packed & _PAIR_BIT else 0)
        return cls._labelled(hours, minutes, seconds, frames, rate, bool(packed & _DROP_BIT))

    @classmethod
    def parse(cls, text: str, rate: Fraction) -> "Timecode | None":
        found = _TEXT.fullmatch(text)
        if not found:
            return None
        return cls._labelled(int(found[1]), int(found[2]), int(found[3]), int(found[5]), rate, found[4] != ":")

    @classmethod
    def _labelled(
        cls, hours: int, minutes: int, seconds: int, frames: int, rate: Fraction, drop: bool
    ) -> "Timecode | None":
        if hours > 23 or minutes > 59 or seconds > 59 or frames >= _nominal(rate):
            return None
        minutes += 60 * hours
        skipped = _skipped(rate) if drop else 0
        count = (60 * minutes + seconds) * _nominal(rate) + frames - skipped * (minutes - minutes // 10)
        return cls(count, rate, bool(skipped))

    def __add__(self, frames: int) -> "Timecode":
        return Timecode(self.count + frames, self.rate, self.drop)

    def at_rate(self, rate: Fraction) -> "Timecode":
        """The same hours, minutes and seconds, at the same share of the second."""
        hours, minutes, seconds, frames = self.label
        converted = self._labelled(
            hours, minutes, seconds, frames * _nominal(rate) // _nominal(self.rate), rate, self.drop
        )
        assert converted is not None
        return converted

    @property
    def label(self) -> tuple[int, int, int, int]:
        """Hours, minutes, seconds and frames."""
        nominal, count = _nominal(self.rate), self.count
        if self.drop:  # each minute skips its first labels, except every tenth
            skipped = _skipped(self.rate)
            tens, rest = divmod(count, 600 * nominal - 9 * skipped)
            count += skipped * (9 * tens + max(rest - skipped, 0) // (60 * nominal - skipped))
        seconds, frames = divmod(count, nominal)
        return seconds // 3600 % 24, seconds // 60 % 60, seconds % 60, frames

    def packed(self) -> int:
        """The frame field stops at 29, so faster rates count pairs and flag the second frame, as in SMPTE ST 12-1."""
        *clock, frames = self.label
        counted, within = divmod(frames, group := _group(self.rate))
        fields = (int(str(value), 16) << shift for value, (shift, _) in zip((*clock, counted), _FIELDS, strict=True))
        return sum(fields) | _DROP_BIT * self.drop | _PAIR_BIT * (2 * within >= group)


def _nominal(rate: Fraction) -> int:
    return max(round(rate), 1)


def _group(rate: Fraction) -> int:
    return ceil(_nominal(rate) / 30)


def _skipped(rate: Fraction) -> int:
    return _nominal(rate) // 15 if rate.denominator == 1001 and _nominal(rate) % 30 == 0 else 0
