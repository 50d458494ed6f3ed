"""From a plate to a sharp HDR frame and a full-size long exposure."""

from dataclasses import dataclass

import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.backends import fetched, launch
from twinshutter.models.network import NO_NETWORKS, Networks
from twinshutter.sensor.fusion import clip_level, decoded, fuse
from twinshutter.sensor.make_hdr import Correction, network_name
from twinshutter.sensor.model import Plate, Sensor


@dataclass(frozen=True)
class Merged:
    """A source frame in the long exposure's scale."""

    sharp: Pixels  # the beauty first, then the plate's other channels
    beauty: int  # how many channels that is
    long: Pixels | None = None  # the beauty only; at or above `long_clip` it is clipped
    long_clip: float = 1.0


def merge(plate: Plate, sensor: Sensor, neighbour: Plate | None = None, networks: Networks = NO_NETWORKS) -> Merged:
    """`neighbour` is an adjacent frame's plate, which shows what stood still."""
    if not sensor.layout.dual and not sensor.cfa:
        return Merged(plate.pixels, plate.beauty)
    fused = fuse(plate, sensor, neighbour)
    if network := networks.get(network_name(sensor)):
        sharp, long = Correction(fused, sensor).by(network)
    else:
        sharp, long = decoded(fused.sharp), decoded(fused.long)
    clip, beauty = clip_level(sensor), sharp.shape[2]
    if beauty == 3:
        launch("neutralise_highlights", sharp, clip * sensor.ratio)
    sharp = fetched(sharp)
    if plate.pixels.shape[2] > plate.beauty:
        sharp = np.dstack([sharp, plate.pixels[..., plate.beauty :]])
    return Merged(sharp, beauty, long if sensor.layout.dual else None, clip)
