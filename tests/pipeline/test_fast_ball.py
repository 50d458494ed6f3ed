import cv2
import numpy as np
import pytest

from footage import texture
from twinshutter import Retimer, Settings

GROUND = 0.05 + 0.3 * texture(7, 200, 320)
COLOUR = np.float32([0.9, 0.8, 0.2])


def centre(time):
    return 60 + 60 * time, 50 + 14 * (time - 1.5) ** 2


def scene(time):
    y, x = np.indices(GROUND.shape[:2])
    cover = np.clip(6.5 - np.hypot(x - centre(time)[0], y - centre(time)[1]), 0, 1)[..., None]
    return np.float32(GROUND + (COLOUR - GROUND) * cover)


@pytest.mark.parametrize("time", [1.25, 1.5])
def test_a_12_pixel_ball_that_crosses_60_a_frame_is_one_ball_on_its_arc(quality, time):
    result = Retimer([scene(n) for n in range(4)], Settings(quality=quality), first_frame=0).frame_at(time).pixels
    cover = (result - GROUND)[..., 0] / (COLOUR - GROUND)[..., 0]
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(np.uint8(cover > 0.25))
    ball = 1 + boxes[1:, cv2.CC_STAT_AREA].argmax()
    assert cover[(labels > 0) & (labels != ball)].sum() < 0.05 * cover[labels == ball].sum()  # specks, and no ghost
    assert np.hypot(*(centres[ball] - centre(time))) < 1  # a straight line misses by 2.6 to 3.5
    assert boxes[ball, cv2.CC_STAT_AREA] == pytest.approx(np.pi * 6.25**2, rel=0.2)
    assert cover.sum() == pytest.approx(np.pi * 6**2, rel=0.15)
