"""A network on our own CPU kernel, which starts in milliseconds where torch takes seconds."""

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.backends import stop_if_cancelled
from twinshutter.backends.cpu import Convolution
from twinshutter.models.architecture import Architecture, Layer
from twinshutter.models.storage import Weights


class KernelModel:
    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        """Raises KeyError if the weights are not this architecture's."""
        self._architecture, self._weights, self._unused = architecture, weights, set(weights)
        self._packed: dict[object, Convolution] = {}
        self(np.zeros((architecture.multiple, architecture.multiple, architecture.inputs), np.float32))
        if self._unused:
            raise KeyError(self._unused.pop())

    def __call__(self, features: Pixels) -> Pixels:
        return np.asarray(self._architecture(self, features))

    def convolve(
        self, layer: Layer, features: Pixels, times: Pixels | None = None, plus: Pixels | None = None
    ) -> Pixels:
        stop_if_cancelled()
        height, width, inputs = features.shape
        part = slice(*layer.part or (0, layer.outputs))
        outputs = part.stop - part.start if plus is None else plus.shape[2]
        if layer not in self._packed:
            weights, bias = self._stored(layer.name, (layer.outputs, inputs, layer.size, layer.size), layer.outputs)
            if layer.size == 2:  # each two sites of a row are read as one
                weights = weights.transpose(0, 3, 1, 2).reshape(len(weights), -1, 2, 1)
            padding = (0, outputs - len(bias[part]))
            weights, bias = np.pad(weights[part], (padding, *[(0, 0)] * 3)), np.pad(bias[part], padding)
            self._packed[layer] = Convolution(weights * np.float32(layer.scale), bias * np.float32(layer.scale))
        if layer.size == 2:
            features, height, width = features.reshape(height, width // 2, -1), height // 2, width // 2
        result = np.empty((height, width, outputs), self._packed[layer].hidden_type if layer.hidden else np.float32)
        self._packed[layer].run(result, features, layer.rectified, times, plus)
        return result

    def enlarge(self, name: str, features: Pixels, plus: Pixels) -> Pixels:
        """As a convolution for the even rows and one for the odd, each of which gives two sites at once."""
        height, width, inputs = features.shape
        outputs, result = plus.shape[2], np.empty_like(plus)
        for row in 0, 1:
            if (name, row) not in self._packed:
                weights, bias = self._stored(name, (inputs, outputs, 2, 2), outputs)
                by_site = weights[:, :, row].transpose(2, 1, 0).reshape(-1, inputs, 1, 1)
                self._packed[name, row] = Convolution(by_site, np.tile(bias, 2))
            rows, added = (array.reshape(height, 2, width, -1)[:, row] for array in (result, plus))
            self._packed[name, row].run(rows, features, False, None, added)
        return result

    def joined(self, first: Pixels, second: Pixels) -> Pixels:
        return np.concatenate([first, second], axis=2)

    def sigmoid(self, features: Pixels) -> Pixels:
        return np.asarray(np.tanh(features / 2) / 2 + 0.5, np.float32)

    def _stored(self, name: str, shape: tuple[int, ...], outputs: int) -> tuple[Pixels, Pixels]:
        keys = f"{name}.weight", f"{name}.bias"
        weights, bias = (self._weights[key] for key in keys)
        if (weights.shape, bias.shape) != (shape, (outputs,)):
            raise KeyError(name)
        self._unused.difference_update(keys)
        return weights, bias
