"""A network as a torch module, for training and for GPUs."""

from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from twinshutter.arrays import Pixels
from twinshutter.errors import UsageError
from twinshutter.models.architecture import Architecture, Layer
from twinshutter.models.catalogue import ARCHITECTURES
from twinshutter.models.storage import Weights, find_weights, of_another_network, read_arrays, serialised


class TorchModel(nn.Module):
    """Maps (batch, inputs, height, width) to outputs of the same size. It starts untrained."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        with torch.no_grad():  # each layer is made when it first runs
            self(torch.zeros(1, architecture.inputs, architecture.multiple, architecture.multiple))

    def forward(self, features: Tensor) -> Tensor:
        outputs: Tensor = self.architecture(self, features.movedim(1, -1))
        return outputs.movedim(-1, 1)

    def convolve(
        self, layer: Layer, features: Tensor, times: Tensor | None = None, plus: Tensor | None = None
    ) -> Tensor:
        result = self._through(layer.name, features, lambda inputs: _new_convolution(layer, inputs))
        if layer.part:
            result = result[..., slice(*layer.part)]
        if layer.scale != 1:
            result = result * layer.scale
        if layer.rectified:
            result = result.relu()
        if plus is not None and (lacking := plus.shape[-1] - result.shape[-1]):
            result = functional.pad(result, (0, lacking))
        result = result if times is None else result * times
        return result if plus is None else result + plus

    def enlarge(self, name: str, features: Tensor, plus: Tensor) -> Tensor:
        return self._through(name, features, lambda inputs: nn.ConvTranspose2d(inputs, plus.shape[-1], 2, 2)) + plus

    def joined(self, first: Tensor, second: Tensor) -> Tensor:
        return torch.cat([first, second], -1)

    def sigmoid(self, features: Tensor) -> Tensor:
        return features.sigmoid()

    def restore(self, weights: Weights, path: Path) -> "TorchModel":
        try:
            self.load_state_dict({key: torch.from_numpy(array) for key, array in weights.items()})
        except RuntimeError as error:
            raise of_another_network(path) from error
        return self

    def _through(self, name: str, features: Tensor, new: Callable[[int], nn.Module]) -> Tensor:
        module: nn.Module = self
        *groups, own = name.split(".")
        for group in groups:
            if not hasattr(module, group):
                module.add_module(group, nn.Module())
            module = getattr(module, group)
        if not hasattr(module, own):
            module.add_module(own, new(features.shape[-1]).to(memory_format=torch.channels_last))  # type: ignore[call-overload]
        result: Tensor = getattr(module, own)(features.movedim(-1, 1))
        return result.movedim(1, -1)


def _new_convolution(layer: Layer, inputs: int) -> nn.Conv2d:
    convolution = nn.Conv2d(inputs, layer.outputs, layer.size, 2 - layer.size % 2, (layer.size - 1) // 2)
    nn.init.normal_(convolution.weight, std=layer.gain / (inputs * layer.size**2) ** 0.5)
    assert convolution.bias is not None
    nn.init.zeros_(convolution.bias)
    return convolution


def new_network(name: str) -> TorchModel:
    return TorchModel(ARCHITECTURES[name])


def load_network(name: str, folder: Path | None = None) -> TorchModel:
    """From `folder` if it has this network, else as shipped."""
    path = find_weights(name, folder)
    return new_network(name).restore(read_arrays(path)[0], path)


def serialised_tensors(tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> bytes:
    return serialised({key: tensor.numpy(force=True) for key, tensor in tensors.items()}, metadata)


def usable_device(name: str) -> str:
    if name in ("cuda", "mps") and not getattr(torch, name).is_available():
        raise UsageError(
            f"torch {torch.__version__} finds no {name} device. Install a build for it, or pass --device cpu."
        )
    return "cpu" if name == "auto" else name


def working_type(device: str) -> torch.dtype:
    """16 bits where the hardware has them. No pixel or position passes through a network, so that is fine enough."""
    if device == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device == "cpu":
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    return torch.float16


def on_device(model: TorchModel, device: str) -> Callable[[Pixels], Pixels]:
    """Runs one tile. It raises MemoryError where the device cannot hold that."""
    precision = working_type(device)
    model = model.to(device, precision).eval()

    def run(features: Pixels) -> Pixels:
        try:
            with torch.inference_mode():
                outputs = model(torch.from_numpy(features).to(device).to(precision)[None].movedim(-1, 1))
                values: Pixels = outputs[0].movedim(0, -1).float().contiguous().cpu().numpy()
        except torch.OutOfMemoryError as error:
            raise MemoryError from error
        return values

    return run
