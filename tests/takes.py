"""Short takes of the moving square, and the command line's frames of them, for the tests of hosts and farms."""

import numpy as np

from footage import interleaved, read_pixels, square_at, write_plates
from twinshutter.cli.main import run

COUNT = 8


def plates(kind: str, count: int = COUNT) -> list[np.ndarray]:
    """plain, columns or rows."""
    frames = [np.float32(square_at(time)) for time in range(count)]
    if kind == "rows":
        return [np.ascontiguousarray(interleaved(2 * frame.swapaxes(0, 1)).swapaxes(0, 1)) for frame in frames]
    return [interleaved(2 * frame) for frame in frames] if kind == "columns" else frames


def with_alpha(frame: np.ndarray) -> np.ndarray:
    return np.dstack([frame, np.ones_like(frame[..., :1])])


def retimed(source: object, folder, *flags: object) -> dict[int, np.ndarray]:
    """By output frame. `source` is a path, or a list of frames from 1 on."""
    if isinstance(source, list):
        source = write_plates(folder / "in", source)
    assert run(["retime", str(source), str(folder / "reference" / "out.#.exr"), *map(str, flags)]) == 0
    return frames_in(folder / "reference")


def frames_in(folder) -> dict[int, np.ndarray]:
    return dict(sorted((int(path.name.split(".")[-2]), read_pixels(path)) for path in folder.glob("[!.]*.exr")))


def assert_same_frames(found: dict[int, np.ndarray], wanted: dict[int, np.ndarray]) -> None:
    assert list(found) == list(wanted)
    for number, pixels in wanted.items():
        np.testing.assert_array_equal(found[number], pixels, f"frame {number}")
