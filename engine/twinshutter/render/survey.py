"""What is measured once for a take, so that other machines need not measure it again."""

import json
from dataclasses import astuple, dataclass
from typing import Any

from twinshutter.frame import Window
from twinshutter.sensor import profile
from twinshutter.sensor.model import Sensor


@dataclass(frozen=True)
class Survey:
    """What is None is found when it is needed."""

    sensor: Sensor
    canvas: Window | None = None  # holds every frame's data window
    cuts: frozenset[int] | None = None  # the first frame after each
    repeats: frozenset[int] | None = None  # frames that repeat the one before
    padding: frozenset[int] | None = None  # the repeats that were added to raise the frame rate

    def to_document(self) -> dict[str, Any]:
        lists = {"cuts": self.cuts, "repeats": self.repeats, "padding": self.padding}
        return {
            "calibration": json.loads(profile.to_json(self.sensor)),
            "canvas": self.canvas and astuple(self.canvas),
            **{name: None if frames is None else sorted(frames) for name, frames in lists.items()},
        }

    @classmethod
    def of_document(cls, document: dict[str, Any]) -> "Survey":
        """Raises ValueError or InputError with the cause."""
        canvas, *lists = (_integers(document, name) for name in ("canvas", "cuts", "repeats", "padding"))
        if canvas is not None and (len(canvas) != 4 or min(canvas[2:]) < 1):
            raise ValueError("canvas must be an x, a y, a width and a height")
        return cls(
            profile.from_json(json.dumps(document.get("calibration"))),
            Window(*canvas) if canvas else None,
            *(None if frames is None else frozenset(frames) for frames in lists),
        )


def _integers(document: dict[str, Any], name: str) -> list[int] | None:
    found = document.get(name)
    if found is not None and not (isinstance(found, list) and all(type(item) is int for item in found)):
        raise ValueError(f"{name} must be a list of whole numbers, or null")
    return found
