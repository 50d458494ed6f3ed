import numpy as np
import pytest

from footage import texture
from twinshutter.evaluation.metrics import Scores, score, ssim
from twinshutter.evaluation.pictures import error_map


def flat(value):
    return np.full((16, 16, 3), value, np.float32)


def test_a_perfect_result_has_finite_scores():
    assert score(texture(0, 16, 16), texture(0, 16, 16)) == Scores(100, pytest.approx(1), 100)


def test_psnr_is_of_display_values():
    assert score(flat(0.214041), flat(0.318547)).psnr == pytest.approx(20, abs=0.001)  # sRGB 0.5 and 0.6


def test_only_hdr_psnr_sees_a_lost_highlight():
    scores = score(flat(1), flat(8))
    assert scores.psnr == 100
    assert scores.hdr_psnr == pytest.approx(-20 * np.log10(1 - np.log(626) / np.log(5001)), abs=0.001)


def test_ssim_agrees_with_its_definition():
    one, other = texture(0, 11, 11), 0.7 * texture(0, 11, 11) + 0.2 * texture(1, 11, 11)
    weights = np.exp(-((np.indices((11, 11)) - 5) ** 2).sum(axis=0) / 4.5).ravel()
    expected = []
    for pair in np.stack([one, other]).reshape(2, -1, 3).transpose(2, 0, 1):
        a, b = np.average(pair, axis=1, weights=weights)
        spread = np.cov(pair, aweights=weights, ddof=0)
        expected.append(
            (2 * a * b + 1e-4) * (2 * spread[0, 1] + 9e-4) / (a * a + b * b + 1e-4) / (spread.trace() + 9e-4)
        )
    assert ssim(one, other) == pytest.approx(np.mean(expected), abs=1e-4)


def test_the_error_map_is_bright_only_where_the_result_is_wrong():
    result = flat(0.2)
    result[3, 5, 2] = 0.9
    assert np.argwhere(error_map(result, flat(0.2)).max(axis=2) > 10).tolist() == [[3, 5]]
