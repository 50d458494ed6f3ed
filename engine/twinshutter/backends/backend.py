"""What runs kernels."""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

from numpy.typing import NDArray

Argument: TypeAlias = NDArray[Any] | float


class Backend(ABC):
    """Kernels take ordinary arrays. One with memory of its own copies them there and back, unless told to keep them."""

    @abstractmethod
    def launch(self, kernel: str, arguments: tuple[Argument, ...], fresh: bool) -> None:
        """`fresh` says that the first array holds nothing yet."""

    def keep(self, array: NDArray[Any], blank: bool) -> None:  # noqa: B027
        """Only kernels will change this array from now on. A `blank` one holds zeros, or nothing yet."""

    def fetch(self, array: NDArray[Any]) -> None:  # noqa: B027
        """Brings a kept array up to date."""
