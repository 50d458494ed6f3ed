import cv2
import numpy as np
import pytest

from footage import texture


@pytest.fixture
def pan():
    """Makes a clip of a textured ground, which has moved right by each of some distances."""
    ground = 0.02 + 0.2 * cv2.resize(texture(0, 48, 64), None, fx=2.5, fy=2.5, interpolation=cv2.INTER_CUBIC)

    def clip(shifts):
        moves = (np.array([[1, 0, shift], [0, 1, 0]], float) for shift in shifts)
        return [cv2.warpAffine(ground, move, (160, 120), borderMode=cv2.BORDER_REFLECT) for move in moves]

    return clip
