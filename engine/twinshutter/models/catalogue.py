"""Every network's architecture, by name."""

from twinshutter.models.architecture import Architecture, Gated, Selector, TwoPyramids, UNet

ARCHITECTURES: dict[str, Architecture] = {
    "make_hdr": UNet(32, 24, (32, 48), (0, 1)),
    "make_hdr_mosaic": UNet(32, 24, (32, 48, 64), (0, 1, 1)),
    "flow_refiner": Selector(128, 108, (32, 32, 48, 64), (0, 0, 1, 1), head=1, count=52),
    "blur2flow": TwoPyramids(32, 8, 6, (32, 32, 48, 48)),
    "nonlinear_motion": UNet(48, 18, (32, 32, 32, 48), (0, 1, 1, 1), attention=True, head=1),
    "blend": Gated(48, 32, (32, 32, 48), (0, 0, 1), head=1),
    "frame_generation": Gated(48, 64, (32, 32, 48), (0, 0, 1), head=1),
}
