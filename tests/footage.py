"""Small plates with known content, for the tests of reading, jobs and the command line."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import OpenImageIO as oiio

from twinshutter.frame import Frame
from twinshutter.io.writing import write_image

STEP = 4  # pixels that the square moves in a frame


def texture(seed: int, height: int, width: int) -> np.ndarray:
    noise = cv2.GaussianBlur(np.random.default_rng(seed).random((height, width, 3), np.float32), (0, 0), 1.5)
    return cv2.normalize(noise, None, 0.0, 1.0, cv2.NORM_MINMAX)


def square_at(time: float) -> np.ndarray:
    """A bright textured square over a dim textured ground, `time` frames after it starts."""
    image = 0.02 + 0.15 * texture(1, 96, 128)
    left = round(16 + STEP * time)
    image[28:68, left : left + 40] = 0.3 + 0.6 * texture(2, 40, 40)
    return image


def interleaved(image: np.ndarray, ratio: float = 4) -> np.ndarray:
    """A still scene with the short exposure in the odd columns."""
    plate = image.copy()
    plate[:, 1::2] /= ratio
    return plate.clip(max=1)


def write_plates(
    folder: Path,
    images: Iterable[np.ndarray],
    first: int = 1,
    name: str = "plate.{:04d}.exr",
    channel_type: str = "float",
    **header: object,
) -> str:
    """Returns the folder, which holds that one sequence."""
    for number, image in enumerate(images, first):
        frame = Frame.of(image.astype(np.float32), channel_type)
        write_image(folder / name.format(number), Frame(replace(frame.header, **header), frame.pixels))
    return str(folder)


def write_moving_square(folder: Path, count: int, **options: object) -> str:
    return write_plates(folder, map(square_at, range(count)), **options)


def write_codes(path: Path, codes: np.ndarray, attributes: Sequence[tuple[str, object]] = ()) -> Path:
    """Stores integers exactly as given, without the product's writer."""
    spec = oiio.ImageSpec(codes.shape[1], codes.shape[0], codes.shape[2], codes.dtype.name)
    for name, value in attributes:
        spec.attribute(name, value)
    output = oiio.ImageOutput.create(str(path))
    assert output.open(str(path), spec)
    assert output.write_image(codes)
    assert output.close()
    return path


def read_pixels(path: Path) -> np.ndarray:
    image = oiio.ImageInput.open(str(path))
    return image.read_image("float")


def names_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir()) if folder.exists() else []


def write_layers(folder: Path, frames: Iterable[dict[str, np.ndarray]], metadata: dict | None = None) -> str:
    """Each frame maps channel names to planes, which are stored in their own type by OpenImageIO alone."""
    folder.mkdir(exist_ok=True)
    for number, planes in enumerate(frames, 1):
        pixels = np.dstack(list(planes.values()))
        spec = oiio.ImageSpec(*pixels.shape[1::-1], len(planes), "uint" if pixels.dtype == np.uint32 else "float")
        spec.channelnames = list(planes)
        for name, value in (metadata or {}).items():
            spec.attribute(name, value)
        image = oiio.ImageBuf(spec)
        image.set_pixels(oiio.ROI(), np.ascontiguousarray(pixels))
        assert image.write(str(folder / f"layers.{number:04d}.exr"))
    return str(folder)


def named(layer: str, components: str, image: np.ndarray) -> dict[str, np.ndarray]:
    prefix = f"{layer}." if layer else ""
    return {prefix + letter: np.float32(image[..., index]) for index, letter in enumerate(components)}


def square_mask(time: float) -> np.ndarray:
    return square_at(time)[..., 0] > 0.25
