"""Every network's architecture, by name."""

from collections.abc import Callable

from twinshutter.models.layers import Architecture, Gated, Selector, TwoPyramids, UNet

ARCHITECTURES: dict[str, Callable[[], Architecture]] = {
    "make_hdr": lambda: UNet(32, 24, (32, 48), (0, 1)),
    "make_hdr_mosaic": lambda: UNet(32, 24, (32, 48, 64), (0, 1, 1)),
    "flow_refiner": lambda: Selector(UNet(128, 108, (32, 32, 48, 64), (0, 0, 1, 1), head=1), 52),
    "blur2flow": lambda: TwoPyramids(32, 8, 6, (32, 32, 48, 48)),
    "nonlinear_motion": lambda: UNet(48, 18, (32, 32, 32, 48), (0, 1, 1, 1), attention=True, head=1),
    "blend": lambda: Gated(UNet(48, 32, (32, 32, 48), (0, 0, 1), head=1)),
    "frame_generation": lambda: Gated(UNet(48, 64, (32, 32, 48), (0, 0, 1), head=1)),
}
