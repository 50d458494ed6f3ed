"""Every network by name, and the qualities that run it."""

from collections.abc import Callable

from twinshutter.models.layers import Architecture, UNet

ARCHITECTURES: dict[str, Callable[[], Architecture]] = {
    "make_hdr": lambda: UNet(32, 24, (32, 48), (0, 1)),
    "make_hdr_mosaic": lambda: UNet(32, 24, (32, 48, 64), (0, 1, 1)),
}
