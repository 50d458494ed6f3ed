"""Weights and checkpoints as safetensors files, which cannot hold code."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors
import safetensors.numpy
import xxhash
from numpy.typing import NDArray

from twinshutter.errors import InputError
from twinshutter.models.presets import NAMES, PRESETS

FORMAT = "1"  # changes with the architectures and the features that they read
SHIPPED = Path(__file__).parent / "weights"

Weights: TypeAlias = dict[str, NDArray[np.float32]]


def weights_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.safetensors"


def has_weights(folder: Path) -> bool:
    return any(weights_path(folder, name).exists() for name in NAMES)


def find_weights(name: str, folder: Path | None) -> Path:
    """In `folder` if it has this network, else as shipped."""
    return weights_path(folder if folder and weights_path(folder, name).exists() else SHIPPED, name)


def weight_files(names: Iterable[str], folder: Path | None) -> dict[str, Path]:
    """Of those networks, and of any that `folder` holds and no preset runs."""
    if folder and not has_weights(folder):
        raise InputError(
            f"{folder} is not a folder of weights. Pass --weights the folder that twinshutter train wrote."
        )
    added = (name for name in NAMES if name not in PRESETS["best"] and folder and weights_path(folder, name).exists())
    return {name: find_weights(name, folder) for name in (*names, *added)}


def digest_of(files: Mapping[str, Path]) -> str:
    digest = xxhash.xxh3_128()
    for name, path in files.items():
        for key, array in sorted(read_arrays(path)[0].items()):
            digest.update(f"{name}.{key}".encode() + array.tobytes())
    return digest.hexdigest()


def serialised(arrays: Mapping[str, NDArray[Any]], metadata: dict[str, str]) -> bytes:
    packed = {key: np.ascontiguousarray(array) for key, array in arrays.items()}
    return safetensors.numpy.save(packed, {"twinshutter_format": FORMAT, **metadata})


def read_arrays(path: Path) -> tuple[Weights, dict[str, str]]:
    try:
        with safetensors.safe_open(path, "np") as file:
            arrays = {key: file.get_tensor(key).astype(np.float32) for key in file.keys()}  # noqa: SIM118
            metadata = file.metadata() or {}
    except (OSError, TypeError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} cannot be read as weights: {error}. Restore it, or train it again.") from error
    if metadata.get("twinshutter_format") != FORMAT:
        raise InputError(f"{path} is not in Twinshutter's weights format {FORMAT}. Use the release that wrote it.")
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError(f"{path} holds weights that are not finite. Train it again.")
    return arrays, metadata


def of_another_network(path: Path) -> InputError:
    return InputError(f"{path} holds the weights of another network. Restore it, or train it again.")
