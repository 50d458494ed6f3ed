"""The settings whose text has a form of its own. Each parser raises ValueError with the cause."""

import re
from dataclasses import dataclass
from math import ceil, pow

from twinshutter.render.setting import choice
from twinshutter.timing.frame_list import parse_frames

_EXTRAS = "vectors", "stmaps", "clipped", "confidence"
_FEWEST_BARE_BYTES = 1e8  # a smaller number without a unit may mean megabytes or gigabytes


@dataclass(frozen=True)
class Cuts:
    detected: bool = True
    frames: tuple[int, ...] = ()  # that start a shot, whatever is detected

    def __str__(self) -> str:
        return ",".join(["auto"] * self.detected + [str(frame) for frame in self.frames]) or "none"


def parse_cuts(text: str) -> Cuts:
    if text.strip().lower() == "none":
        return Cuts(detected=False)
    frames, detected = re.subn(r"\bauto\b", "", text.lower())
    return Cuts(bool(detected), parse_frames(frames) if frames.strip(",; \t") or not detected else ())


def parse_extras(text: str) -> tuple[str, ...]:
    given = {choice(*_EXTRAS, "none").parse(word) for word in re.findall(r"[^,;\s]+", text)}
    return tuple(name for name in _EXTRAS if name in given)


def parse_phase(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\(?\s*([0-3])(?:[\s,]+([0-3]))?\s*\)?", text.strip())
    if not found:
        raise ValueError("write X,Y with each from 0 to 3")
    return int(found[1]), int(found[2] or found[1])


def parse_cfa(text: str) -> str:
    letters = text.strip().upper()
    if len(letters) not in (4, 16) or set(letters) != set("RGB"):
        raise ValueError("write 4 or 16 of the letters R, G and B, such as RGGB")
    return letters


def parse_size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,5})\s*[x,\s\N{MULTIPLICATION SIGN}]\s*(\d{1,5})", text.strip().lower())
    if not found or not int(found[1]) * int(found[2]) or int(found[1]) % 2:
        raise ValueError("write an even width and a height, as in 4096x3072")
    return int(found[1]), int(found[2])


def parse_chunk(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"0*(\d{1,7})\s*(?:/|,|of)\s*(\d{1,7})", text.strip().lower())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ValueError("write a chunk from 1 on and their count, as in 3/10")
    return int(found[1]), int(found[2])


class Bytes(int):
    def __str__(self) -> str:
        return f"{int(self)}B"


def parse_bytes(text: str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d{0,9})?)\s*(?:([kmgt])(i?))?(b?)", text.strip().lower())
    if not found or not (found[2] or found[4] or float(found[1]) >= _FEWEST_BARE_BYTES) or not float(found[1]):
        raise ValueError("write an amount with its unit, as in 8G or 7500M")
    return Bytes(ceil(float(found[1]) * pow(1024 if found[3] else 1000, " kmgt".index(found[2] or " "))))
