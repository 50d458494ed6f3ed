import numpy as np
import pytest

from footage import square_at
from raw_footage import mosaic, write_dng, write_raw12
from twinshutter import InputError, Retimer, Settings

LIGHT = np.tile(np.linspace(0.05, 1.2, 96, dtype=np.float32)[:, None, None], (1, 128, 1)) * np.float32([0.5, 1, 0.7])


def test_a_cinemadng_take_is_separated_balanced_and_locked_to_its_first_frame(tmp_path):
    for number, neutral in enumerate([(0.5, 1, 0.7), (0.9, 1, 0.3)], 1):
        write_dng(tmp_path / f"take_{number:06d}.dng", mosaic(LIGHT, "GRBG", 256), neutral)
    retimer = Retimer(tmp_path, Settings(plate_shutter=180))
    frame = retimer.frame(2)
    assert (retimer.sensor.layout.pattern, retimer.sensor.layout.width, retimer.rate) == ("columns", 2, 25)
    np.testing.assert_allclose(frame.pixels[4:-4, 4:-4], LIGHT[4:-4, 4:-4, [1, 1, 1]], rtol=0.03)
    assert frame.header.colorspace == "lin_rec709_scene"


def test_a_truncated_dng_is_refused(tmp_path):
    write_dng(path := tmp_path / "take_1.dng", mosaic(square_at(0), "GRBG", 256), (1, 1, 1))
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(InputError, match=r"take_1\.dng"):
        Retimer(tmp_path)


@pytest.mark.parametrize("trailer", [0, 256])
def test_an_axiom_take_is_unpacked_and_balanced(tmp_path, trailer):
    write_raw12(tmp_path, mosaic(LIGHT, "GBRG", 128), trailer)
    frame = Retimer(tmp_path, Settings(raw_size="128x96", white_balance="2,1,1", plate_shutter=180)).frame_at(1.5)
    np.testing.assert_allclose(frame.pixels[4:-4, 4:-4], (LIGHT * [2, 1, 1])[4:-4, 4:-4], rtol=0.03)


def test_a_raw12_of_another_size_names_the_flag(tmp_path):
    write_raw12(tmp_path, mosaic(LIGHT, "GBRG", 128), 0)
    with pytest.raises(InputError, match="--raw-size"):
        Retimer(tmp_path)
