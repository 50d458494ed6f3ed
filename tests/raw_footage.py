"""Camera raw files with known content."""

import numpy as np
import tifffile

XYZ_TO_REC709 = [3.2406, -1.5372, -0.4986, -0.9689, 1.8758, 0.0415, 0.0557, -0.2040, 1.0570]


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


def write_raw12(folder, codes, trailer, name="frame{:03d}.raw12"):
    a, b = codes.reshape(-1, 2).T
    packed = np.stack([a >> 4, (a & 15) << 4 | b >> 8, b & 255], axis=1).astype(np.uint8)
    for number in (1, 2):
        (folder / name.format(number)).write_bytes(packed.tobytes() + bytes(trailer))
