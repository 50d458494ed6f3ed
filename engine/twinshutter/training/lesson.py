"""What the training loop needs to know about one network's task."""

from abc import ABC, abstractmethod
from contextlib import nullcontext
from typing import Protocol, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from twinshutter.arrays import Pixels, Planes
from twinshutter.models.network import Networks
from twinshutter.models.torch_model import TorchModel, working_type
from twinshutter.training.material import Material

# "features" is on the network's grid. Others cover the same area, on that grid or on a whole multiple of it.
Example: TypeAlias = dict[str, Pixels]
Batch: TypeAlias = dict[str, Tensor]  # crops, as (batch, channels, height, width), and the (x, y) of their "corner"


class Lesson(ABC):
    crop: int  # sites along the side of a training crop
    batch: int
    steps_per_scene: float  # how often new examples replace the oldest; a scene costs more than a step
    window = 400  # how many of the latest scenes are kept
    uncropped: tuple[str, ...] = ()  # the arrays that may have any size, and reach a batch whole

    def __init__(self, material: Material, networks: Networks) -> None:
        """`networks` serve the stages before this one."""
        self.material, self.networks = material, networks

    @abstractmethod
    def examples(self, rng: np.random.Generator) -> list[Example]:
        """The examples of one new scene."""

    @abstractmethod
    def losses(self, network: TorchModel, batch: Batch) -> dict[str, Tensor]:
        """Terms to be summed, each a mean over the batch."""


class Stage(Protocol):
    grid: tuple[int, int]

    def describe(self, features: Pixels, left: int, top: int) -> None: ...


def described(stage: Stage, count: int) -> Pixels:
    features = np.empty((*stage.grid, count), np.float32)
    stage.describe(features, 0, 0)
    return features


def as_pixels(planes: Planes) -> Pixels:
    return np.ascontiguousarray(planes.reshape(-1, *planes.shape[-2:]).transpose(1, 2, 0), np.float32)


def constants(*values: float) -> Pixels:
    return np.array([[values]], np.float32)


def as_batch(example: Example) -> Batch:
    """The whole of one example."""
    arrays = {**example, "corner": constants(0, 0)}
    return {name: torch.from_numpy(values)[None].permute(0, 3, 1, 2) for name, values in arrays.items()}


def multiscale_error(difference: Tensor) -> Tensor:
    """The absolute error, averaged over three sizes."""
    return torch.stack([functional.avg_pool2d(difference, size).abs().mean() for size in (1, 2, 4)]).mean()


def outputs_of(network: TorchModel, features: Tensor) -> Tensor:
    device = features.device.type
    with torch.autocast(device, torch.bfloat16) if working_type(device) == torch.bfloat16 else nullcontext():
        outputs: Tensor = network(features)
    return outputs.float()
