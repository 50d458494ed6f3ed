"""From the pipeline's light to the output's: white balance, the camera's matrix, and then the output's space."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.channels import alpha_of, colour_layers
from twinshutter.errors import UsageError
from twinshutter.frame import Header
from twinshutter.io.colour import on_layer
from twinshutter.io.conversion import REC709, matrix_to_rec709, to_space
from twinshutter.render.take import Take

_COLOUR_ATTRIBUTES = ("chromaticities", "colorInteropID", "acesImageContainerFlag")
_FADE_FROM, _CLIPPED = 0.85, 0.97  # of the sensor's range


class Development:
    """Changes colour channels only."""

    def __init__(self, take: Take) -> None:
        settings, camera, header = take.settings, take.source.camera, take.header
        self._header, self._layers = header, colour_layers(header, settings.channel_rules or ())
        self._gains = settings.white_balance or (camera and camera.white_balance)
        matrix = settings.camera_matrix or (camera and camera.camera_matrix)
        if (self._gains or matrix) and header.beauty != 3:
            raise UsageError(f"{take.source.name} has no colour for --white-balance or --camera-matrix. Pass --cfa.")
        self._matrix = np.reshape(matrix, (3, 3)) if matrix else None
        self._is_raw = camera is not None or settings.cfa is not None
        self.colorspace = REC709 if matrix else take.plates.main.colorspace
        self._retagged = bool(matrix or take.plates.main.encoding.linear_space or settings.output_colorspace)

        primaries = take.source.header.metadata.get("chromaticities")
        if not self.colorspace and isinstance(primaries, tuple) and settings.output_colorspace:
            self._matrix, self.colorspace = matrix_to_rec709(primaries), REC709
        self._conversion = None
        if settings.output_colorspace:
            if not self.colorspace:
                way_out = "--camera-matrix" if self._is_raw else "--colorspace with a name from the config"
                raise UsageError(
                    f"{take.source.name} does not say its primaries, which --output-colorspace needs. Pass {way_out}."
                )
            self._conversion = to_space(self.colorspace, settings.output_colorspace)
            self.colorspace = self._conversion.space

    def retagged(self, header: Header) -> Header:
        stale = _COLOUR_ATTRIBUTES if self._retagged else ()
        metadata = {name: value for name, value in header.metadata.items() if name not in stale}
        return replace(header, colorspace=self.colorspace, metadata=metadata)

    def __call__(self, pixels: Pixels, ceiling: float) -> Pixels:
        """`ceiling` is the light at which the sensor clips in every exposure."""
        if not self._gains and self._matrix is None and not self._conversion:
            return pixels
        pixels = pixels.copy()
        for layer in self._layers:
            light = pixels.take(layer, axis=2)
            if len(layer) == 3:
                light = self._from_camera(light, ceiling)
            if conversion := self._conversion:
                alpha = None if conversion.linear else alpha_of(self._header, layer)
                light = _converted(conversion.convert, light, None if alpha is None else pixels[..., alpha, None])
            pixels[..., layer] = light
        return pixels

    def _from_camera(self, light: Pixels, ceiling: float) -> Pixels:
        if self._gains:
            balanced = light * np.array(self._gains, np.float32)
            if self._is_raw:
                # Channels clip at one level before the gains, so a clipped white would turn pink after them.
                fade = (_brightest(light) / np.float32(ceiling) - _FADE_FROM) / (_CLIPPED - _FADE_FROM)
                balanced += fade.clip(0, 1) * (_brightest(balanced) - balanced)
            light = balanced
        return light if self._matrix is None else cast(Pixels, cv2.transform(light, self._matrix))


def _brightest(light: Pixels) -> Pixels:
    return np.maximum(np.maximum(light[..., :1], light[..., 1:2]), light[..., 2:])


def _converted(convert: Callable[[Pixels], Pixels], light: Pixels, alpha: Pixels | None) -> Pixels:
    """A curve applies to the colour itself, not to its product with coverage."""
    if alpha is None:
        return on_layer(convert, light)
    coverage = np.where(alpha > 0, alpha, np.float32(1))
    return on_layer(convert, (light / coverage).astype(np.float32, copy=False)) * coverage
