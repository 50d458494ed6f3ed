import numpy as np
import pytest

from footage import names_in, read_pixels
from twinshutter.errors import OutputError
from twinshutter.frame import Channel, Frame, Header, Window
from twinshutter.io.half import from_half, to_half
from twinshutter.io.image import read_image
from twinshutter.io.writing import write_image

both_writers = pytest.mark.parametrize("compression", ["none", "zip"])


def test_every_half_converts_exactly():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(256, 256, 1)
    np.testing.assert_array_equal(from_half(halves), halves.astype(np.float32))
    np.testing.assert_array_equal(to_half(halves.astype(np.float32)), halves)


@both_writers
@pytest.mark.parametrize(("height", "width"), [(67, 33), (1, 1), (2, 1)])
@pytest.mark.parametrize("depth_type", ["half", "float"])
def test_a_frame_reads_back(tmp_path, compression, height, width, depth_type):
    channels = (*(Channel(name, "half") for name in "RGBA"), Channel("Z", depth_type), Channel("maté.a", "half"))
    metadata = {"FramesPerSecond": (24000, 1001), "artist": "Zoë", "PixelAspectRatio": 2.0, "offset": (0.5, 2.0)}
    header = Header(channels, Window(-8, -3, width, height), Window(0, 0, 20, 10), "lin_ap1_scene", metadata)
    pixels = np.random.default_rng(0).normal(size=(height, width, 6)).astype(np.float32)
    write_image(tmp_path / "a.exr", Frame(header, pixels), compression)

    stored = read_image(tmp_path / "a.exr")
    is_half = [channel.type == "half" for channel in channels]
    np.testing.assert_array_equal(stored.codes, np.where(is_half, pixels.astype(np.float16), pixels))
    assert {**vars(stored.header), "metadata": metadata} == vars(header)
    assert stored.header.metadata.items() >= {**metadata, "compression": compression}.items()


@both_writers
def test_half_overflow_is_limited_and_reported(tmp_path, compression):
    pixels = np.float32([[1e5, -1e5, np.inf, np.nan, 1]])
    assert write_image(tmp_path / "half.exr", Frame.of(pixels, "half"), compression)
    np.testing.assert_array_equal(read_pixels(tmp_path / "half.exr").ravel(), [65504, -65504, np.inf, np.nan, 1])
    assert not write_image(tmp_path / "float.exr", Frame.of(pixels), compression)
    np.testing.assert_array_equal(read_pixels(tmp_path / "float.exr")[..., 0], pixels)


@both_writers
@pytest.mark.parametrize("shortfall", [1, 5000, 40_000])
def test_a_write_that_runs_out_of_room_keeps_the_old_file(tmp_path, compression, shortfall):
    resource = pytest.importorskip("resource")
    path, frame = tmp_path / "a.exr", Frame.of(np.random.default_rng(0).random((64, 64, 3), np.float32))
    write_image(path, frame, compression)
    whole, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) - shortfall, limits[1]))
    try:
        with pytest.raises(OutputError, match=r"a\.exr cannot be written"):
            write_image(path, frame, compression)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert names_in(tmp_path) == ["a.exr"]
    assert path.read_bytes() == whole
