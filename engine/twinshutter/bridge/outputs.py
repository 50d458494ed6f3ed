"""What a node can show."""

from math import ceil, floor

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.frame import Window
from twinshutter.render.exposure import Exposure
from twinshutter.render.retimer import Retimer
from twinshutter.sensor.fusion import exposures_apart
from twinshutter.sensor.repair import repaired
from twinshutter.timing.mapping import nearest_frame


def shown(choice: str, retimer: Retimer, exposure: Exposure) -> Pixels:
    """Over the canvas, as grey, RGB or RGBA."""
    take, keys, canvas = retimer.take, exposure.timeline.keys, exposure.timeline.canvas
    if choice == "STMap frames":
        numbers = [*map(keys.number, exposure.timeline.ends(exposure.position)), float(exposure.time), 1]
        return np.broadcast_to(np.array(numbers, np.float32), (canvas.height, canvas.width, 4))
    if choice.endswith("exposure"):
        plate = take.plates.read(keys.number(int(nearest_frame(exposure.position))))
        return exposures_apart(repaired(plate, retimer.sensor), retimer.sensor)[choice.startswith("long")]
    pixels, header = retimer.paint(exposure), take.header
    if choice in ("confidence", "STMap weight"):
        return pixels[..., -1:].repeat(4, axis=2)
    if choice != "result":
        return pixels[..., len(header.channels) :][..., :4]
    if "A" not in header.names or header.names[3:] == ("A",):
        return pixels[..., : 4 if "A" in header.names else header.beauty]
    return pixels.take([*list(range(header.beauty)) * (3 // header.beauty), header.names.index("A")], axis=2)


def moved(window: Window, old: Window, new: Window) -> Window:
    """Where a window goes when `old` is stretched over `new`."""
    across, down = new.width / old.width, new.height / old.height
    left, top = floor(new.x + (window.x - old.x) * across + 1e-6), floor(new.y + (window.y - old.y) * down + 1e-6)
    return Window(left, top, max(ceil(window.width * across - 1e-6), 1), max(ceil(window.height * down - 1e-6), 1))
