"""From a file's stored values to linear light."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from twinshutter.arrays import Pixels, Plane
from twinshutter.channels import Rules, alpha_of, colour_layers
from twinshutter.errors import UsageError
from twinshutter.frame import Frame
from twinshutter.io.colour import LINEAR, Encoding, named_encoding, on_layer, tagged_encoding
from twinshutter.io.metadata import largest_code
from twinshutter.io.source import Codes, Source, StoredFrame


class Decoder:
    """Reads a source as linear, premultiplied frames. Only colour is converted, never data."""

    def __init__(
        self,
        source: Source,
        colorspace: str | None = None,
        *,
        sensor_data: bool = False,
        black: float | None = None,
        white: float | None = None,
        rules: Rules = (),
    ) -> None:
        """`black` and `white` are in the file's own code values. `sensor_data` overrules the file's tags."""
        self.source = source
        self._rules = rules
        self._largest_code = largest_code(source.header)
        self.encoding = self._choose_encoding(colorspace, sensor_data)
        self._black = black or 0.0
        self._white = (self._largest_code or 1.0) if white is None else white
        if self._white <= self._black:
            raise UsageError(f"--black {self._black:g} is not below the white level, {self._white:g}. Check --white.")
        if self._largest_code and self._white > self._largest_code:
            raise UsageError(f"--white {self._white:g} is above {self._largest_code}, the top code of {source.name}.")

    @property
    def colorspace(self) -> str | None:
        """The linear space of the decoded frames, where it is known."""
        tag = self.source.header.colorspace or ""
        if self.encoding is LINEAR and self._largest_code is None and tag.startswith("lin_"):
            return tag
        return self.encoding.linear_space

    def read(self, number: int) -> Frame:
        stored = self.source.read(number)
        pixels = np.ascontiguousarray(self._decode(stored))
        return Frame(replace(stored.header, colorspace=self.colorspace), pixels)

    def _choose_encoding(self, colorspace: str | None, sensor_data: bool) -> Encoding:
        if colorspace:
            return named_encoding(colorspace)
        if sensor_data or self._largest_code is None:
            return LINEAR
        tags = (self.source.header.colorspace, self.source.default_colorspace)
        return next(encoding for tag in tags if tag and (encoding := tagged_encoding(tag)))

    def _decode(self, stored: StoredFrame) -> Pixels:
        header, codes = stored.header, stored.codes
        if header.beauty == len(header.channels) and self._layers == [list(range(header.beauty))]:
            return self._linear(codes)
        pixels = _unit_range(codes)
        straight = header.metadata.get("oiio:UnassociatedAlpha")
        if not (self._largest_code or straight or self.encoding.to_linear) and (self._black, self._white) == (0, 1):
            return pixels
        for layer in self._layers:
            matte = alpha_of(header, layer)
            alpha = None if matte is None else pixels[..., matte, None]
            if alpha is not None and straight:
                pixels[..., layer] = self._linear(codes[..., layer]) * alpha
            elif alpha is not None and self.encoding.to_linear and self.source.premultiplied:
                values = self._levelled(codes[..., layer])
                # Light beyond the coverage is a glow, which was never multiplied by it.
                coverage = np.where((alpha > 0) & (values.max(axis=2, keepdims=True) <= alpha), alpha, np.float32(1))
                pixels[..., layer] = self._curve((values / coverage).astype(np.float32)) * coverage
            else:
                pixels[..., layer] = self._linear(codes[..., layer])
        return pixels

    @cached_property
    def _layers(self) -> list[list[int]]:
        return colour_layers(self.source.header, self._rules)

    def _linear(self, codes: Codes) -> Pixels:
        if self._largest_code and self.encoding.per_channel:
            return self._table[codes.astype(self._integer_type, copy=False)]
        return self._curve(self._levelled(codes))

    @property
    def _integer_type(self) -> type[np.uint8 | np.uint16]:
        return np.uint8 if self.source.header.channels[0].type == "uint8" else np.uint16

    @cached_property
    def _table(self) -> Plane:
        every_code = np.arange(np.iinfo(self._integer_type).max + 1).astype(self._integer_type)
        return self._curve(self._levelled(every_code.reshape(1, -1, 1))).ravel()  # type: ignore[arg-type]

    def _levelled(self, codes: Codes) -> Pixels:
        values = _unit_range(codes)
        if self._largest_code:
            values = np.rint(values * self._largest_code)
        if (self._black, self._white) == (0, 1):
            return values
        return (values - np.float32(self._black)) / np.float32(self._white - self._black)

    def _curve(self, values: Pixels) -> Pixels:
        return on_layer(self.encoding.to_linear, values) if self.encoding.to_linear else values


def _unit_range(codes: Codes) -> Pixels:
    values = codes.astype(np.float32, copy=False)
    return values if codes.dtype.kind == "f" else values / np.float32(256**codes.itemsize - 1)
