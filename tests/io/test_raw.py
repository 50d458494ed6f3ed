import numpy as np
import pytest
import tifffile

from footage import square_at
from twinshutter import InputError, Retimer, Settings

XYZ_TO_REC709 = [3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.2040, 1.0570]
LIGHT = np.tile(np.linspace(0.05, 1.2, 96, dtype=np.float32)[:, None, None], (1, 128, 1)) * np.float32([0.5, 1, 0.7])


def mosaic(light, cfa, black):
    """12-bit codes, with the short exposure in every other pair of columns."""
    y, x = np.indices(light.shape[:2])
    colours = np.array(["RGB".index(letter) for letter in cfa])[y % 2 * 2 + x % 2]
    values = light[y, x, colours] / np.where(x // 2 % 2, 4, 1)
    return np.rint(black + values.clip(0, 1) * (4095 - black)).astype(np.uint16)


def write_dng(path, codes, neutral):
    def rationals(values):
        return [part for value in values for part in (round(value * 10_000), 10_000)]

    tags = [
        (50706, "B", 4, (1, 4, 0, 0)),  # DNGVersion
        (50708, "s", 0, "Test"),  # UniqueCameraModel
        (33421, "H", 2, (2, 2)),  # CFARepeatPatternDim
        (33422, "B", 4, (1, 0, 2, 1)),  # CFAPattern: GRBG
        (50714, "H", 1, 256),  # BlackLevel
        (50717, "H", 1, 4095),  # WhiteLevel
        (50721, "2i", 9, rationals(XYZ_TO_REC709)),  # ColorMatrix1
        (50728, "2I", 3, rationals(neutral)),  # AsShotNeutral
        (50778, "H", 1, 21),  # CalibrationIlluminant1: D65
        (51044, "2i", 1, (25, 1)),  # FrameRate
    ]
    tifffile.imwrite(path, codes, photometric="cfa", extratags=tags, metadata=None)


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


def write_raw12(folder, codes, trailer):
    a, b = codes.reshape(-1, 2).T
    packed = np.stack([a >> 4, (a & 15) << 4 | b >> 8, b & 255], axis=1).astype(np.uint8)
    for number in (1, 2):
        (folder / f"frame{number:03d}.raw12").write_bytes(packed.tobytes() + bytes(trailer))


@pytest.mark.parametrize("trailer", [0, 256])
def test_an_axiom_take_is_unpacked_and_balanced(tmp_path, trailer):
    write_raw12(tmp_path, mosaic(LIGHT, "GBRG", 128), trailer)
    frame = Retimer(tmp_path, Settings(raw_size="128x96", white_balance="2,1,1", plate_shutter=180)).frame_at(1.5)
    np.testing.assert_allclose(frame.pixels[4:-4, 4:-4], (LIGHT * [2, 1, 1])[4:-4, 4:-4], rtol=0.03)


def test_a_raw12_of_another_size_names_the_flag(tmp_path):
    write_raw12(tmp_path, mosaic(LIGHT, "GBRG", 128), 0)
    with pytest.raises(InputError, match="--raw-size"):
        Retimer(tmp_path)
