from fractions import Fraction

import numpy as np
import pytest

from footage import square_at, write_codes, write_plates
from twinshutter.errors import InputError
from twinshutter.io.metadata import shutter_angle
from twinshutter.io.opening import open_source


@pytest.mark.parametrize("suffix", ["exr", "tif", "dpx", "png", "jpg"])
def test_a_truncated_file_is_never_read_as_a_picture(tmp_path, suffix):
    path = write_codes(tmp_path / f"a.1.{suffix}", (square_at(0) * 255).astype(np.uint8))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=rf"a\.1\.{suffix} is (truncated or )?damaged"):
        open_source(tmp_path).read(1)


def test_rate_and_shutter_come_from_metadata(tmp_path):
    metadata = {"FramesPerSecond": (24000, 1001), "ExposureTime": 1001 / 72000}
    source = open_source(write_plates(tmp_path, [square_at(0)], metadata=metadata))
    assert source.rate == Fraction(24000, 1001)
    assert shutter_angle(source.header, source.rate) == pytest.approx(120)
    assert shutter_angle(source.header, Fraction(240)) is None  # longer than a frame


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ([], "empty"),
        ([np.zeros(4)], "shape"),
        ([np.zeros((4, 4), np.int64)], "int64"),
        ([np.zeros((4, 4)), np.zeros((4, 5))], "frame 2"),
    ],
)
def test_bad_arrays(arrays, cause):
    with pytest.raises(InputError, match=cause):
        open_source(arrays).read(2)
