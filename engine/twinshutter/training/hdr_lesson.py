"""Teaches MakeHDR."""

import numpy as np
from torch import Tensor

from twinshutter.models.torch_model import TorchModel
from twinshutter.sensor.fusion import encoded, encoded_clip, fuse
from twinshutter.sensor.make_hdr import Correction
from twinshutter.sensor.simulation import expose
from twinshutter.training.cameras import as_calibrated, light, random_brightness, random_sensor
from twinshutter.training.lesson import Batch, Example, Lesson, described, outputs_of

_SIZE = 208
_UNSEEN = 0.002  # an error, in encoded values, below which nothing is left to gain
_LONG_WEIGHT = 0.1  # the long exposure is only evidence for motion


class HdrLesson(Lesson):
    crop, batch, steps_per_scene = 40, 12, 5
    mosaic = False

    def examples(self, rng: np.random.Generator) -> list[Example]:
        shot, sensor = self.material.shot(rng, _SIZE, (6, 9, 11)), random_sensor(rng, self.mosaic)
        brightness = random_brightness(rng, sensor)
        lights = [light(shot, 0, sensor.short, brightness), light(shot, 0, sensor.long, brightness)]
        lights.append(shot.exposed(-1, -1) * np.float32(brightness))  # it only has to show what moved
        if not self.mosaic and rng.random() < 0.08:
            lights = [image.mean(axis=2, keepdims=True) for image in lights]
        short, long, earlier = lights
        plate = expose(short, long, sensor, rng)
        neighbour = expose(earlier, earlier, sensor, rng) if sensor.layout.interleaved else None
        believed = as_calibrated(rng, sensor, plate)
        fused = fuse(plate, believed, neighbour)
        correction = Correction(fused, believed)
        features = described(correction, 32)

        of_sharp = encoded(np.minimum(short, sensor.ratio)) - fused.sharp
        of_long = (encoded(np.minimum(long, 1)) - fused.long) * (fused.long < encoded_clip(sensor))
        wanted = np.dstack([correction.in_view(np.broadcast_to(e, (_SIZE, _SIZE, 3))) for e in (of_sharp, of_long)])
        # In units of the physical merge's own error, so that every scene counts as it does in decibels.
        scale = 1 / np.hypot(np.sqrt(np.square(of_sharp).mean()), np.float32(_UNSEEN))
        return [{"features": features, "wanted": wanted * scale, "unit": correction.units() * scale}]

    def losses(self, network: TorchModel, batch: Batch) -> dict[str, Tensor]:
        """Equation 9 of the dual-exposure paper, and the squared error of the sharp frame."""
        sharp, long = (outputs_of(network, batch["features"]) * batch["unit"] - batch["wanted"]).chunk(2, 1)
        absolute = sharp.abs().mean() + _LONG_WEIGHT * long.abs().mean()
        return {"absolute": absolute, "squared": sharp.square().mean()}


class MosaicLesson(HdrLesson):
    mosaic = True
