"""A review movie: H.264 in Rec.709."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from numpy.typing import NDArray

from twinshutter.arrays import Pixels
from twinshutter.backends import thread_count
from twinshutter.errors import OutputError
from twinshutter.frame import Frame, reframed
from twinshutter.io.atomic import atomic_write

Display = Callable[[Pixels], NDArray[np.uint8]]

_SIGNATURE = "Twinshutter review"
_REC709 = 1  # the code point of its primaries, curve and matrix in ITU-T H.273


def write_review(path: Path, frames: Iterable[Frame], to_display: Display, rate: Fraction) -> None:
    """Of the beauty within the display window."""

    def shown(frame: Frame) -> tuple[NDArray[np.uint8], object]:
        header = frame.header
        beauty = reframed(frame.pixels[..., : header.beauty], header.data_window, header.display_window)
        return to_display(beauty), header.metadata.get("PixelAspectRatio")

    write_movie(path, map(shown, frames), rate)


def write_movie(path: Path, pictures: Iterable[tuple[NDArray[np.uint8], object]], rate: Fraction) -> None:
    """Each picture comes with its pixel aspect, if that is known."""
    try:
        with atomic_write(path) as partial, av.open(str(partial.absolute()), "w", path.suffix[1:].lower()) as movie:
            movie.metadata["comment"] = _SIGNATURE
            stream = movie.add_stream(
                "h264", rate.limit_denominator(10_000), {"crf": "16", "preset": "fast", "threads": str(thread_count())}
            )
            for index, (shown, aspect) in enumerate(pictures):
                picture = _picture(shown)
                if not index:
                    context = stream.cctx
                    context.width, context.height = picture.width, picture.height
                    context.color_primaries = context.color_trc = context.colorspace = _REC709
                    context.color_range = ColorRange.MPEG
                    if isinstance(aspect, float) and 0.01 < aspect < 100:
                        context.sample_aspect_ratio = Fraction(aspect).limit_denominator(1000)
                movie.mux(stream.encode(picture))
            movie.mux(stream.encode())
    except av.FFmpegError as error:
        raise OutputError(f"{path} cannot be written: {error.strerror}. The frames are whole.") from error


def is_own_review(path: Path) -> bool:
    try:
        with av.open(str(path.absolute())) as movie:
            return movie.metadata.get("comment") == _SIGNATURE
    except av.FFmpegError:
        return False


def _picture(shown: NDArray[np.uint8]) -> av.VideoFrame:
    """Padded to the even size that H.264 needs."""
    height, width = shown.shape[:2]
    shown = np.pad(shown, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    return av.VideoFrame.from_ndarray(shown, "rgb24").reformat(
        format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
    )
