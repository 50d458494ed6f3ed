from dataclasses import replace

import cv2
import numpy as np
import pytest

from twinshutter.scenes.generator import cut_out, random_scene
from twinshutter.scenes.layer import DENSITY, Layer
from twinshutter.scenes.movement import Movement, Track, pose
from twinshutter.scenes.pictures import clouds, procedural_picture
from twinshutter.scenes.scene import Scene


def smooth_picture(rng, height, width):
    return np.dstack([0.5 + 0.1 * cv2.GaussianBlur(clouds(rng, height, width, 16), (0, 0), 3) for _ in "RGB"])


def square_on_black(side, velocity):
    """A white square that is centred at time 0, over a still backdrop."""
    texels = round(side * DENSITY)
    square = cut_out(np.ones((texels, texels, 3), np.float32), np.ones((texels, texels), np.float32))
    backdrop = Layer(np.zeros((8, 8, 4), np.float32), Movement((Track(pose()),)), endless=True)
    return Scene((backdrop, Layer(square, Movement((Track(pose(), pose(x=velocity)),)))), 40, 100)


def test_flow_and_occlusion_of_a_square():
    scene = square_on_black(20, 6)
    flow, hidden = np.zeros((2, 40, 100)), np.zeros((40, 100), bool)
    flow[0, 10:30, 40:60] = 6
    hidden[10:30, 60:66] = True
    assert scene.flow(0, 1) == pytest.approx(flow, abs=1e-4)
    assert np.array_equal(scene.visible(0, 1) == 0, hidden)


def test_what_leaves_the_frame_is_not_visible():
    visible = square_on_black(20, 45).visible(0, 1)
    assert visible[20, 40:60].tolist() == [1] * 15 + [0] * 5


def test_a_streak_is_even_and_keeps_its_light():
    scene = square_on_black(5, 60)
    streak = scene.exposed(-0.5, 0.5)
    assert streak.sum() == pytest.approx(25 * 3, rel=0.01)
    assert streak[20, 25:75, 0] == pytest.approx(5 / 60, rel=0.03)


@pytest.mark.parametrize("seed", range(8))
def test_warping_by_the_flow_reproduces_the_other_time_where_visible(seed):
    scene = random_scene(smooth_picture, np.random.default_rng(seed), 96, 128)
    scene = replace(scene, layers=tuple(replace(layer, brightening=0) for layer in scene.layers if layer.solid))
    time, to_time = -0.25, 0.5
    y, x = np.indices((96, 128), np.float32)
    flow = scene.flow(time, to_time)

    def mismatch(scene):
        warped = cv2.remap(scene.image(to_time), x + flow[0], y + flow[1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return np.abs(warped - scene.image(time)).max(axis=2)

    # With each layer one flat shade, only a point that another layer hides can change.
    shades = np.linspace(0, 1, len(scene.layers), dtype=np.float32)
    flat = (
        replace(layer, texture=layer.texture[..., 3:] * np.float32([shade, shade, shade, 1]))
        for layer, shade in zip(scene.layers, shades, strict=True)
    )
    unmixed = mismatch(replace(scene, layers=tuple(flat))) < 1e-4
    visible = scene.visible(time, to_time) > 0
    in_frame = (np.abs(x + flow[0] - 63.5) < 63) & (np.abs(y + flow[1] - 47.5) < 47)
    assert (unmixed & in_frame & ~visible).mean() < 0.001
    assert unmixed[visible].mean() > 0.5
    assert np.quantile(mismatch(scene)[visible & unmixed], 0.9) < 0.002


@pytest.mark.parametrize("seed", range(4))
def test_an_exposure_is_the_mean_of_close_instants(seed):
    scene = random_scene(procedural_picture, np.random.default_rng(seed), 96, 104)
    mean = np.mean([scene.image(time) for time in (np.arange(60) + 0.5) / 200], axis=0)
    error = np.sqrt(scene.exposed(0, 0.3)) - np.sqrt(mean)
    assert np.sqrt(np.mean(error**2)) < 0.005


@pytest.mark.parametrize("size", [(1, 1), (7, 150), (33, 67)])
def test_a_seed_gives_one_scene_at_any_size(size):
    first, again, other = (
        random_scene(procedural_picture, np.random.default_rng(seed), *size).exposed(0, 0.3) for seed in (1, 1, 2)
    )
    assert (first.shape, first.dtype) == ((*size, 3), np.float32)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
