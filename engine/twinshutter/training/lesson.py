"""What the training loop needs to know about one network's task."""

from abc import ABC, abstractmethod
from contextlib import nullcontext
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor

from twinshutter.arrays import Pixels
from twinshutter.models import Networks
from twinshutter.models.layers import Architecture
from twinshutter.training.material import Material

# Arrays that cover the same area. "features" is on the network's grid; others are on it, or on whole multiples of it.
Example: TypeAlias = dict[str, Pixels]
Batch: TypeAlias = dict[str, Tensor]  # the same, as (batch, channels, height, width)


class Lesson(ABC):
    crop: int  # sites along the side of a training crop
    batch: int
    steps_per_scene: float  # how often new examples replace the oldest; a scene costs more than a step

    def __init__(self, material: Material, networks: Networks) -> None:
        """`networks` serve the stages before this one."""
        self.material, self.networks = material, networks

    @abstractmethod
    def examples(self, rng: np.random.Generator) -> list[Example]:
        """The examples of one new scene."""

    @abstractmethod
    def losses(self, network: Architecture, batch: Batch) -> dict[str, Tensor]:
        """Terms to be summed, each a mean over the batch."""


def outputs_of(network: Architecture, batch: Batch) -> Tensor:
    """In bfloat16 where the hardware has it, which doubles the speed."""
    device = batch["features"].device.type
    native = torch.cpu._is_avx512_bf16_supported() if device == "cpu" else device == "cuda"
    with torch.autocast(device, torch.bfloat16) if native else nullcontext():
        outputs: Tensor = network(batch["features"])
    return outputs.float()
