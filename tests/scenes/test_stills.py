import numpy as np
import pytest

from twinshutter.errors import InputError
from twinshutter.frame import Frame
from twinshutter.io.writing import write_image
from twinshutter.scenes.stills import Stills


def test_stills_are_linear_and_fill_any_size(tmp_path):
    halves = np.float32([[0.25, 0.5]]).repeat(20, axis=0).repeat(10, axis=1)
    write_image(tmp_path / "grey.png", Frame.of(halves, "uint16"))
    picture = Stills(tmp_path)(np.random.default_rng(0), 30, 50)
    assert (picture.shape, picture.dtype) == ((30, 50, 3), np.float32)
    assert picture[..., 1].max() / picture[..., 1].min() == pytest.approx(0.2140 / 0.0509, rel=0.01)  # sRGB's curve


def test_a_radiance_map_is_exposed_for_mid_grey_and_made_finite(tmp_path):
    radiance = np.full((16, 16, 3), 900, np.float32)
    radiance[1, 1:4, 0] = np.nan, np.inf, -5
    write_image(tmp_path / "sky.exr", Frame.of(radiance))
    stills, rng = Stills(tmp_path), np.random.default_rng(0)
    pictures = np.array([stills(rng, 16, 16) for _ in range(100)])
    assert np.isfinite(pictures).all()
    assert pictures.min() >= 0
    assert np.median(pictures) == pytest.approx(0.18, rel=0.2)


def test_a_folder_without_stills_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no stills"):
        Stills(tmp_path)
