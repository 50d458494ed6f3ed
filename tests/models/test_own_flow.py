import numpy as np
import pytest
import torch

from footage import texture
from twinshutter import Retimer, Settings, TorchFlow, UsageError

WIDE = texture(4, 70, 210)
PLATES = [WIDE[:, 120:], WIDE[:, 40:130]]  # they overlap by too little for any flow to be found


def test_a_torch_model_is_called_as_raft_is_and_moves_the_picture():
    seen = []

    def model(first, second):
        seen.append(first)
        flow = torch.zeros(1, 2, *first.shape[2:])
        flow[:, 0] = 40 if len(seen) == 1 else -40
        return [flow * 0, flow]

    result = (
        Retimer(PLATES, Settings(quality="draft", cuts="none", texture="smooth"), flow=TorchFlow(model))
        .frame_at(1.5)
        .pixels
    )
    np.testing.assert_allclose(result, WIDE[:, 80:170], atol=0.02)
    assert seen[0].shape == (1, 3, 128, 128)
    assert -1 <= seen[0].min() < seen[0].max() <= 1
    for channel in range(3):
        halved = PLATES[0][..., channel].reshape(35, 2, 45, 2).mean(axis=(1, 3))
        assert np.corrcoef(seen[0][0, channel, :35, :45].ravel(), halved.ravel())[0, 1] > 0.98


@pytest.mark.parametrize("flow", [np.zeros((2, 9, 9)), np.full((2, 35, 45), np.nan)])
def test_a_wrong_flow_is_an_error(flow):
    with pytest.raises(UsageError, match=r"finite flows of shape \(2, 35, 45\)"):
        Retimer(PLATES, Settings(cuts="none"), flow=lambda start, end: (flow, flow)).frame_at(1.5)
