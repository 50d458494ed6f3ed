"""Puts a user's torch flow model behind the flow interface."""

import threading
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from twinshutter.arrays import Flow, Planes

_TO_RGB = np.array([[1, 1, 0], [1, -0.6, -0.4], [1, 0, 1]], np.float32)  # undoes `tone_map` in csrc/kernels/proxy.h


class TorchFlow:
    """For a model that is called as torchvision's RAFT is.

    It gets two (1, 3, height, width) pictures from -1 to 1, and gives the (1, 2, height, width) flow from the first to
    the second in pixels, or a list that ends with it. Sides are padded to a `multiple`, and to at least `smallest`.
    """

    def __init__(
        self,
        model: Callable[[Tensor, Tensor], Tensor | Sequence[Tensor]],
        device: str | torch.device = "cpu",
        multiple: int = 8,
        smallest: int = 128,
    ) -> None:
        self._model = model.to(device).eval() if isinstance(model, torch.nn.Module) else model
        self._device, self._multiple, self._smallest = device, multiple, smallest
        self._busy = threading.Lock()  # RAFT, for one, keeps its correlations in the model while it runs

    def __call__(self, start: Planes, end: Planes) -> tuple[Flow, Flow]:
        height, width = start.shape[1:]
        first, second = self._picture(start), self._picture(end)
        with self._busy, torch.inference_mode():
            results = self._model(first, second), self._model(second, first)
        flows = (result if isinstance(result, Tensor) else result[-1] for result in results)
        forward, backward = (flow[0, :, :height, :width].float().cpu().numpy() for flow in flows)
        return forward, backward

    def _picture(self, tones: Planes) -> Tensor:
        rgb = torch.from_numpy(np.tensordot(_TO_RGB, tones, 1).clip(0, 1) * 2 - 1)[None].to(self._device)
        sides = (max(side, self._smallest) for side in tones.shape[1:])
        height, width = (side + -side % self._multiple for side in sides)
        return functional.pad(rgb, (0, width - tones.shape[2], 0, height - tones.shape[1]), "replicate")
