"""Momentum, orthogonalised for weights (as in Muon), and normalised for biases and the last layer (as in Adam)."""

import torch
from torch import Tensor, nn

_MOMENTUM, _SQUARES_KEPT = 0.93, 0.99
_WEIGHT_DECAY = 0.03


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        self._parameters = dict(network.named_parameters())
        self.state = {
            f"{kind}.{name}": torch.zeros_like(parameter)
            for name, parameter in self._parameters.items()
            for kind in ("momentum", "squares")
        }

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Moves each parameter by about `rate`, and clears its gradient."""
        size = nn.utils.clip_grad_norm_(self._parameters.values(), 2.0)
        usable = bool(size.isfinite())
        for name, parameter in self._parameters.items():
            gradient, parameter.grad = parameter.grad, None
            if gradient is None or not usable:
                continue
            momentum = self.state[f"momentum.{name}"].lerp_(gradient, 1 - _MOMENTUM)
            if parameter.dim() > 1 and "tail" not in name:
                update = _orthogonalised(gradient.lerp(momentum, _MOMENTUM).flatten(1)).view(parameter.shape)
                parameter.mul_(1 - rate * _WEIGHT_DECAY)
            else:
                squares = self.state[f"squares.{name}"].lerp_(gradient.square(), 1 - _SQUARES_KEPT)
                update = momentum / (squares.sqrt() + 1e-10)
            parameter.sub_(update, alpha=rate)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """All singular values brought near 1 by Newton-Schulz steps, then scaled to the size of an Adam step."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if tall else matrix) / (matrix.norm() + 1e-20)
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445)
    return torch.mul(wide.T if tall else wide, 0.2 * max(matrix.shape) ** 0.5).contiguous()
