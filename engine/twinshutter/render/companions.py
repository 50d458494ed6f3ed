"""The files that a job writes beside its frames: the exported timing and the review movie."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.errors import UsageError
from twinshutter.frame import Frame
from twinshutter.io.atomic import atomic_write
from twinshutter.io.conversion import REC709, matrix_to_rec709, to_display
from twinshutter.io.half import HALF_MAX
from twinshutter.io.image import read_image
from twinshutter.limits import MOST_FRAMES
from twinshutter.render.destination import check_replaceable, refuse_sources
from twinshutter.render.retimer import Retimer
from twinshutter.render.timing import curve_file
from twinshutter.timing.export import SIGNATURE, as_nuke_node, as_table

_REVIEW_RATE = Fraction(24)  # where the source gives none


class TimingExport:
    def __init__(self, retimer: Retimer, path: Path) -> None:
        self._timing, self._path = retimer.timing, path
        if self._timing.frames[MOST_FRAMES:]:
            raise UsageError(f"The timing has over {MOST_FRAMES:,} frames, too many for --export-timing.")
        curve = curve_file(retimer.settings)
        refuse_sources([path], retimer.inputs, [Path(curve)] if curve else [])
        check_replaceable(path, lambda file: starts_with(file, SIGNATURE), retimer.settings.overwrite)

    def write(self, rendered: Sequence[int]) -> None:
        """The whole timing, so that every chunk of a job writes the same file."""
        frames, suffix = sorted({*self._timing.frames, *rendered}), self._path.suffix.lower()
        text = (
            as_nuke_node(self._timing, frames) if suffix == ".nk" else as_table(self._timing, frames, suffix == ".csv")
        )
        with atomic_write(self._path) as partial:
            partial.write_text(text, encoding="utf-8")


class Viewer:
    """Shows the output's light on a display, as RGB bytes."""

    def __init__(self, retimer: Retimer) -> None:
        take, settings = retimer.take, retimer.settings
        space, primaries = retimer.development.colorspace, take.source.header.metadata.get("chromaticities")
        self._matrix = matrix_to_rec709(primaries) if not space and isinstance(primaries, tuple) else None
        curve = take.plates.main.encoding.to_linear
        ends_at_white = curve is not None and bool(np.allclose(curve(np.ones((1, 1, 3), np.float32)), 1, atol=0.01))
        space = space if self._matrix is None else REC709
        self._to_display = to_display(space, settings.display, settings.view, video=ends_at_white)

    def __call__(self, light: Pixels) -> NDArray[np.uint8]:
        light = np.nan_to_num(light, posinf=HALF_MAX, neginf=0).repeat(3 // light.shape[2], axis=2)
        shown = self._to_display(light if self._matrix is None else cast(Pixels, cv2.transform(light, self._matrix)))
        return np.asarray(np.rint(255 * np.nan_to_num(shown).clip(0, 1)), np.uint8)


class Review:
    def __init__(self, retimer: Retimer, path: Path) -> None:
        from twinshutter.io.review import is_own_review  # importing PyAV takes a tenth of a second

        self._path, self._rate = path, retimer.rate or _REVIEW_RATE
        refuse_sources([path], retimer.inputs)
        check_replaceable(path, is_own_review, retimer.settings.overwrite)
        self._viewer = Viewer(retimer)

    def write(self, paths: Iterable[Path]) -> None:
        """From the files, so that the movie shows what was delivered."""
        from twinshutter.io.review import write_review

        write_review(self._path, _frames(paths), self._viewer, self._rate)


def _frames(paths: Iterable[Path]) -> Iterator[Frame]:
    for stored in map(read_image, paths):
        yield Frame(stored.header, cast(Pixels, stored.codes))


def starts_with(path: Path, signature: str) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(signature)) == signature.encode()
    except OSError:
        return False
