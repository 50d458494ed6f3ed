"""Weights and checkpoints as safetensors files, which cannot hold code."""

from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from twinshutter.errors import InputError
from twinshutter.models.catalogue import ARCHITECTURES
from twinshutter.models.layers import Architecture

FORMAT = "1"  # changes with the architectures and the features that they read
SHIPPED = Path(__file__).parent / "weights"


def weights_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.safetensors"


def has_weights(folder: Path) -> bool:
    return any(weights_path(folder, name).exists() for name in ARCHITECTURES)


def serialised(tensors: dict[str, Tensor], metadata: dict[str, str]) -> bytes:
    packed = {key: tensor.detach().cpu().contiguous() for key, tensor in tensors.items()}
    return safetensors.torch.save(packed, {"twinshutter_format": FORMAT, **metadata})


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            tensors, metadata = {key: file.get_tensor(key) for key in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} cannot be read as weights: {error}. Restore it, or train it again.") from error
    if metadata.get("twinshutter_format") != FORMAT:
        raise InputError(f"{path} is not in Twinshutter's weights format {FORMAT}. Use the release that wrote it.")
    return tensors, metadata


def restore(network: Architecture, tensors: dict[str, Tensor], path: Path) -> None:
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"{path} holds the weights of another network. Restore it, or train it again.") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path} holds weights that are not finite. Train it again.")


def new_network(name: str) -> Architecture:
    network = ARCHITECTURES[name]()
    for parameter in network.parameters():
        if parameter.dim() == 4:
            parameter.data = parameter.data.contiguous(memory_format=torch.channels_last)
    return network


def load_network(name: str, folder: Path | None = None) -> Architecture:
    """From `folder` if it has this network, else as shipped."""
    path = weights_path(folder if folder and weights_path(folder, name).exists() else SHIPPED, name)
    network = new_network(name)
    restore(network, read_tensors(path)[0], path)
    return network
