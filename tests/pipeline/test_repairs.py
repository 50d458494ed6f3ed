import numpy as np
import pytest

from footage import named, square_at, texture, write_layers, write_plates
from twinshutter import InputError, Job, Retimer, Settings


def stripes(shift):
    """Eight pixels on looks the same as eight pixels back."""
    return np.tile(np.float32(0.4 + 0.3 * np.sin((np.arange(128) - shift) * np.pi / 6))[None, :, None], (96, 1, 3))


def error(plates, truth, **settings):
    return np.abs(Retimer(plates, Settings(layout="none", **settings)).frame_at(1.5).pixels - truth)[:, 12:-12].mean()


def test_another_clip_gives_the_motion(tmp_path):
    wide, plates = texture(4, 96, 136), [stripes(0), stripes(8)]
    assert error(plates, stripes(4)) > 0.2
    assert error(plates, stripes(4), motion_source=write_plates(tmp_path, [wide[:, 8:], wide[:, :-8]])) < 0.01


def test_given_vectors_are_followed_with_v_up(tmp_path):
    plates = [np.ascontiguousarray(np.rot90(stripes(shift))) for shift in (0, 8)]
    up = np.broadcast_to([0, 8], (128, 96, 2))
    vectors = write_layers(tmp_path, [named("forward", "uv", up) | named("backward", "uv", -up)] * 2)
    result = Retimer(plates, Settings(vectors=vectors, layout="none")).frame_at(1.5).pixels
    assert np.abs(result - np.rot90(stripes(4)))[12:-12].mean() < 0.01


def test_a_matte_separates_a_thing_that_looks_like_its_ground(tmp_path, quality):
    ground, thing = 0.2 + 0.3 * texture(1, 96, 160), 0.2 + 0.3 * texture(2, 96, 14)

    def scene(time, matte=False):
        image, left = ground[:, round(6 * time) :][:, :128] * (not matte), round(40 + 28 * time)
        image[:, left : left + 14] = 1 if matte else thing
        return image

    plates, matte = [scene(0), scene(1)], write_plates(tmp_path, [scene(0, True), scene(1, True)])
    with_matte = error(plates, scene(0.5), matte=matte, quality=quality)
    assert with_matte < 0.003
    assert with_matte < 0.6 * error(plates, scene(0.5), quality="draft")


def test_a_range_falls_back_to_blending():
    plates = [square_at(n) for n in range(4)]
    retimer = Retimer(plates, Settings(blend_frames="2-3"))
    np.testing.assert_allclose(retimer.frame_at(2.25).pixels, 0.75 * plates[1] + 0.25 * plates[2], atol=1e-6)
    assert np.abs(retimer.frame_at(3.5).pixels - square_at(2.5)).mean() < 0.003


@pytest.mark.parametrize(
    ("flag", "frames", "cause"),
    [
        ("matte", [square_at(0)] * 2, "lacks frame 3"),
        ("matte", [square_at(0)[:9]] * 3, "is 128x9"),
        ("vectors", [square_at(0)] * 3, "forward.u"),
    ],
)
def test_an_aid_that_does_not_fit_is_named_before_rendering(tmp_path, flag, frames, cause):
    with pytest.raises(InputError, match=cause):
        Job(
            Retimer([square_at(n) for n in range(3)], Settings(speed=0.5, **{flag: write_plates(tmp_path, frames)})),
            tmp_path / "out/o.#.exr",
        )
