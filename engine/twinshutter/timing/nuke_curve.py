"""Nuke's curve text, as in {curve L x1 1 x50 25}.

The grammar is that of "Curve serialisation format" in the NDK developer guide, and the slopes are those that the Python
reference describes under nuke.AnimationKey.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from twinshutter.limits import MOST_KEYS
from twinshutter.timing.curve import Curve, Key, secants
from twinshutter.timing.rates import parse_fraction

# The knobs of TimeWarp, Kronos and OFlow, by the setting that means the same.
_KNOBS = {
    "frame_curve": ("lookup", "timingFrame2", "timingFrame"),
    "speed_curve": ("timingOutputSpeed",),
    "input_speed_curve": ("timingInputSpeed",),
}
_CURVE = re.compile(r"(?:\b(\w+) +\{+|\{)\s*curve\b([^{}]*)\}")
_SLOPE_DENOMINATOR = 10**15  # solved slopes would otherwise gain digits with every key


@dataclass
class _WrittenKey:
    x: Fraction
    y: Fraction
    interpolation: str
    extrapolation: str
    tangents: dict[str, Fraction] = field(default_factory=dict)  # by their letters: s, t, u and v


def is_nuke_curve(text: str) -> bool:
    return bool(re.search(r"\{\s*\"?[^{}\n]{0,80}\bcurve\b|\A\s*curve\s+(\w\s+)*x?-?\d", text))


def parse_nuke_curve(text: str, setting: str) -> Curve:
    """`text` is a curve, or a node that has one on the knob for `setting`. Raises ValueError with the cause."""
    written = _read_keys(_keys_text(text, setting).split())
    slopes = _slopes(written)
    return Curve([_key(key, *sides) for key, sides in zip(written, slopes, strict=True)])


def _keys_text(text: str, setting: str) -> str:
    found: list[tuple[str, str]] = _CURVE.findall(text if "{" in text else f"{{{text}}}")
    chosen = [keys for knob, keys in found if knob in _KNOBS[setting]]
    if not chosen:
        for other, knobs in _KNOBS.items():
            if misplaced := next((knob for knob, _ in found if knob in knobs), None):
                raise ValueError(f"its curve is on {misplaced}, so pass it as --{other.replace('_', '-')}")
        chosen = [keys for _, keys in found]
    if len(chosen) > 1:
        raise ValueError(f"it holds {len(chosen)} curves; keep only the one for the timing")
    if not chosen:
        raise ValueError("it has an expression or an unclosed brace; write plain keys, as in {curve x1 1 x50 25}")
    return chosen[0]


def _read_keys(words: Sequence[str]) -> list[_WrittenKey]:
    if sum(not word[0].isalpha() for word in words) > MOST_KEYS:
        raise ValueError(f"it has over {MOST_KEYS:,} keys")
    keys: list[_WrittenKey] = []
    interpolation, extrapolation, x = "S", "k", None  # a letter holds until the next of its kind
    for word in words:
        if word in ("K", "L", "S", "R", "C"):
            interpolation = word
        elif word in ("k", "l"):
            extrapolation = word
        elif word[0] == "x" and x is None:
            x = _number(word, 1)
        elif word[0] in "stuv" and keys:
            keys[-1].tangents[word[0]] = _number(word, 1)
        elif word not in ("i", "I"):  # these only hide the curve in the editor
            keys.append(_WrittenKey(_next_x(keys) if x is None else x, _number(word), interpolation, extrapolation))
            x = None
            if len(keys) > 1 and keys[-1].x <= keys[-2].x:
                raise ValueError(f"the key at x{float(keys[-1].x):g} is not after the one before it")
    if x is not None or not keys:
        raise ValueError("it has no keys" if x is None else f"the key at x{float(x):g} has no value")
    return keys


def _next_x(keys: Sequence[_WrittenKey]) -> Fraction:
    if len(keys) < 2:
        return keys[0].x + 1 if keys else Fraction(0)
    return 2 * keys[-1].x - keys[-2].x


def _number(word: str, skip: int = 0) -> Fraction:
    try:
        return parse_fraction(word[skip:])
    except ValueError as error:
        raise ValueError(f"{word[:40]!r} is not part of a key; bake an expression to keys first") from error


def _key(key: _WrittenKey, left: Fraction, right: Fraction) -> Key:
    handles = [key.tangents.get(letter, Fraction(1)) for letter in "uv"]
    if not all(0 <= handle <= 3 for handle in handles):
        raise ValueError(f"the handles u and v at x{float(key.x):g} must be from 0 to 3")
    holds = key.interpolation == "K" and not key.tangents.keys() & "st"
    return Key(key.x, key.y, left, right, handles[0], handles[1], holds)


def _slopes(keys: Sequence[_WrittenKey]) -> list[tuple[Fraction, Fraction]]:
    """Each key's left and right slope."""
    rises = secants([(key.x, key.y) for key in keys])
    local = [_local_slopes(keys, rises, index) for index in range(len(keys))]
    solved = _solve_smoothness(keys, rises, local)
    slopes = [sides or (slope, slope) for sides, slope in zip(local, solved, strict=True)]
    if keys[0].extrapolation == "k" and "s" not in keys[0].tangents:
        slopes[0] = Fraction(0), slopes[0][1]
    if keys[-1].extrapolation == "k" and not keys[-1].tangents.keys() & "st":
        slopes[-1] = slopes[-1][0], Fraction(0)
    return slopes


def _local_slopes(
    keys: Sequence[_WrittenKey], rises: Sequence[Fraction], index: int
) -> tuple[Fraction, Fraction] | None:
    """None where the slope depends on the neighbours' slopes."""
    key = keys[index]
    if given := [key.tangents[letter] for letter in "st" if letter in key.tangents]:
        return given[0], given[-1]
    if key.interpolation == "K" or not rises:
        return Fraction(0), Fraction(0)
    before, after = rises[max(index - 1, 0)], rises[min(index, len(rises) - 1)]
    if key.interpolation == "L":
        return before, after
    if key.interpolation == "C" or index in (0, len(rises)):
        return None
    [slope] = secants([(other.x, other.y) for other in (keys[index - 1], keys[index + 1])])
    if key.interpolation == "S":
        # A handle reaches a third of the way, so three times the secant keeps it between the keys' values.
        slope = min(slope, 3 * before, 3 * after, key=abs) if before * after > 0 else Fraction(0)
    return slope, slope


def _solve_smoothness(
    keys: Sequence[_WrittenKey], rises: Sequence[Fraction], local: Sequence[tuple[Fraction, Fraction] | None]
) -> list[Fraction]:
    """The open slopes that keep the second derivative continuous, and zero at the ends: a tridiagonal system."""
    rows = [(Fraction(0), Fraction(0))]  # each slope is offset - factor * (the next key's left slope)
    for index, sides in enumerate(local):
        if sides:
            rows.append((sides[1], Fraction(0)))
            continue
        before = 1 / (keys[index].x - keys[index - 1].x) if index else Fraction(0)
        after = 1 / (keys[index + 1].x - keys[index].x) if index < len(rises) else Fraction(0)
        target = 3 * (before * rises[index - 1] + after * rises[min(index, len(rises) - 1)])
        offset, factor = rows[-1]
        pivot = 2 * (before + after) - before * factor
        rows.append((_tidy((target - before * offset) / pivot), _tidy(after / pivot)))
    slopes = [Fraction(0)]
    for sides, (offset, factor) in zip(reversed(local), reversed(rows), strict=False):
        slopes.append(sides[0] if sides else _tidy(offset - factor * slopes[-1]))
    return slopes[:0:-1]


def _tidy(value: Fraction) -> Fraction:
    return value.limit_denominator(_SLOPE_DENOMINATOR)
