"""A decoded video frame as full-range RGB codes."""

from typing import Any, cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

from twinshutter.io.source import Codes

# Red's and blue's share of luma, by the matrix code points of ITU-T H.273.
_REC709, _REC601, _REC2020 = (0.2126, 0.0722), (0.299, 0.114), (0.2627, 0.0593)
_LUMA_SHARES = {1: _REC709, 4: (0.30, 0.11), 5: _REC601, 6: _REC601, 7: (0.212, 0.087), 9: _REC2020}


def rgb_codes(frame: av.VideoFrame) -> Codes:
    """RGB or RGBA, or one channel from a grey movie; 8-bit if the movie is, else 16-bit."""
    components = frame.format.components
    bits, alpha = components[0].bits, any(component.is_alpha for component in components)
    if len(components) >= 3 and not frame.format.is_rgb:
        return _from_ycbcr(frame, bits, alpha)
    grey = frame.format.name.startswith("gray")
    packings = ("rgba", "rgba64le") if alpha else ("gray", "gray16le") if grey else ("rgb24", "rgb48le")
    return cast(Codes, np.atleast_3d(frame.to_ndarray(format=packings[bits > 8])).copy())


def _from_ycbcr(frame: av.VideoFrame, bits: int, alpha: bool) -> Codes:
    """FFmpeg only enlarges the chroma: its own conversion to 16-bit RGB leaves white 0.4% short."""
    full_range = frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
    levels = ColorRange.JPEG if full_range else ColorRange.MPEG
    planar = frame.reformat(
        format=f"yuv{'a' * alpha}444p{f'{bits}le' * (bits > 8)}",
        src_color_range=levels,
        dst_color_range=levels,
        interpolation="BICUBIC",
    )
    dtype = np.uint16 if bits > 8 else np.uint8
    planes: list[NDArray[Any]] = [
        np.asarray(plane).view(dtype).reshape(frame.height, -1)[:, : frame.width] for plane in planar.planes
    ]
    matrix = np.iinfo(dtype).max * _to_rgba(frame, bits, full_range)
    used = [*range(len(planes)), 4]
    return cast(Codes, cv2.transform(cv2.merge(planes), matrix[: len(planes), used]))


def _to_rgba(frame: av.VideoFrame, bits: int, full_range: bool) -> NDArray[np.float64]:
    """The 4x5 matrix from the codes (Y, Cb, Cr, A, 1) to RGBA from 0 to 1."""
    # Untagged movies follow the players' convention: Rec.709 from HD up, else Rec.601.
    red, blue = _LUMA_SHARES.get(frame.colorspace, _REC709 if frame.width >= 1280 or frame.height > 576 else _REC601)
    luma = np.array([red, 1 - red - blue, blue, 0])
    only_red, _, only_blue, only_alpha = np.eye(4)
    encoding = np.array([luma, (only_blue - luma) / (2 - 2 * blue), (only_red - luma) / (2 - 2 * red), only_alpha])
    top, step = 2**bits - 1, 2 ** (bits - 8)
    spans = np.array([top] * 4 if full_range else [219 * step, 224 * step, 224 * step, top])
    zeros = step * np.array([0 if full_range else 16, 128, 128, 0])
    decoding = np.linalg.inv(spans[:, None] * encoding)
    return np.column_stack([decoding, -decoding @ zeros])
