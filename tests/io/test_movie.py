from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np
import pytest

from twinshutter.errors import InputError
from twinshutter.io.opening import open_source

COUNT = 30


def write_movie(path, frames, codec, options=None, container_options=None, **context):
    with av.open(str(path), "w", options=container_options) as movie:
        stream = movie.add_stream(codec, rate=Fraction(24000, 1001), options=options)
        context |= {"width": frames[0].width, "height": frames[0].height, "pix_fmt": frames[0].format.name}
        if rotation := context.pop("rotation", 0):
            stream.set_display_rotation(rotation)
        for name, value in context.items():
            setattr(stream.codec_context, name, value)
        for frame in (*frames, None):
            movie.mux(stream.encode(frame))
    return path


def counting_movie(path, **options):
    """Frame n has a white bar 2n pixels long, in open groups of pictures that are stored out of order."""
    pictures = np.zeros((COUNT, 32, 64, 3), np.uint8)
    for index, picture in enumerate(pictures):
        picture[:16, : 2 * (index + 1)] = 255
    frames = [av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p") for picture in pictures]
    x264 = {"x264-params": "keyint=8:bframes=3:b-adapt=0:open-gop=1:scenecut=0", "crf": "10"}
    return write_movie(path, frames, "libx264", x264, **options)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_any_frame_in_any_order_from_any_thread(tmp_path, suffix):
    source = open_source(counting_movie(tmp_path / f"take #1: a.{suffix}"))
    assert (source.frames, source.rate) == (range(1, COUNT + 1), Fraction(24000, 1001))
    numbers = [*source.frames, *source.frames[::-1], *np.random.default_rng(0).permutation(source.frames).tolist()]
    with ThreadPoolExecutor(2) as pool:
        shown = list(pool.map(lambda number: (source.read(number).codes[4, :, 1] > 128).sum() / 2, numbers))
    assert shown == numbers


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("tag", "kr", "kb"), [(1, 0.2126, 0.0722), (6, 0.299, 0.114), (9, 0.2627, 0.0593)])
@pytest.mark.parametrize("colour", [(0.8, 0.3, 0.1), (1, 1, 1), (0, 0, 0)])
def test_matrix_range_and_depth(tmp_path, bits, full_range, tag, kr, kb, colour):
    red, green, blue = colour
    luma = kr * red + (1 - kr - kb) * green + kb * blue
    chroma = np.array([(blue - luma) / (2 - 2 * kb), (red - luma) / (2 - 2 * kr)])
    top, step = 2**bits - 1, 2 ** (bits - 8)
    codes = (
        [luma * top, *(chroma * top + 128 * step)] if full_range else step * np.r_[16 + 219 * luma, 128 + 224 * chroma]
    )
    frame = av.VideoFrame(64, 32, "yuv420p" if bits == 8 else "yuv420p10le")
    for plane, code in zip(frame.planes, codes, strict=True):
        np.frombuffer(plane, np.uint8 if bits == 8 else np.uint16)[:] = round(code)
    frame.colorspace, frame.color_range = tags = tag, 1 + full_range
    path = write_movie(tmp_path / "a.mkv", [frame], "ffv1", colorspace=tags[0], color_range=tags[1])
    decoded = open_source(path).read(1).codes
    np.testing.assert_allclose(decoded[8, 8] / np.iinfo(decoded.dtype).max, colour, atol=1.5 / top)


def test_a_rotated_movie_stands_upright(tmp_path):
    codes = open_source(counting_movie(tmp_path / "a.mov", rotation=-90)).read(4).codes
    rows, columns = np.nonzero(codes[..., 1] > 128)
    assert codes.shape == (64, 32, 3)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (0, 7, 16, 31)  # a quarter turn clockwise


def test_a_truncated_movie_is_refused(tmp_path):
    path = counting_movie(tmp_path / "a.mp4", container_options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"a\.mp4 is truncated"):
        open_source(path)


@pytest.mark.parametrize("suffix", ["avi", "h264"])
def test_frames_that_cannot_be_put_in_order_are_refused(tmp_path, suffix):
    with pytest.raises(InputError, match="without timestamps"):
        open_source(counting_movie(tmp_path / f"a.{suffix}"))


def test_another_kind_of_file_is_refused(tmp_path):
    (tmp_path / "a.mov").write_bytes(b"not a movie")
    with pytest.raises(InputError, match=r"a\.mov is damaged, or is not a movie"):
        open_source(tmp_path / "a.mov")
