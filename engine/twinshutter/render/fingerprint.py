"""A digest of all that decides an output frame, by which a file is known to be current."""

import os
from functools import cached_property, lru_cache
from pathlib import Path

import xxhash

from twinshutter.errors import InputError
from twinshutter.io.checksum import is_intact
from twinshutter.io.colour import active_config, load_config
from twinshutter.io.image import read_header
from twinshutter.models.storage import digest_of
from twinshutter.render.exposure import Exposure
from twinshutter.render.retimer import Retimer
from twinshutter.render.settings import DECODING, TABLE
from twinshutter.version import __version__

FINGERPRINT = "twinshutter:fingerprint"

# The other settings reach a frame through its times, the calibration, or the content of the files that they name.
_DECISIVE = {"interpolation", "shutter", "texture", "output_colorspace", "depth", "compression", "extras", "quality"}


class Fingerprints:
    """Paths play no part, so a take may move. A change marks only the frames that it can reach."""

    def __init__(self, retimer: Retimer) -> None:
        self._retimer = retimer
        self._of_sources = lru_cache(maxsize=256)(self._digest_sources)

    def of(self, exposure: Exposure) -> str:
        retimer, needed = self._retimer, exposure.frames_needed()
        settings, keys = retimer.settings, exposure.timeline.keys
        listed = settings.cuts.frames, settings.not_cuts, settings.blend_frames
        facts = (
            self._of_take,
            (exposure.number, retimer.timing.frames.start, exposure.time, exposure.deciding_positions()),
            [(number, self._of_sources(number), keys.span_after(number)) for number in needed],
            [[number for number in frames or () if needed[0] <= number <= needed[-1]] for frames in listed],
        )
        return xxhash.xxh3_128_hexdigest(repr(facts).encode())

    def fault(self, path: Path, exposure: Exposure) -> str | None:
        """missing, damaged or stale; or None if that file is this frame."""
        if not os.path.lexists(path):
            return "missing"
        try:
            stored = read_header(path).metadata.get(FINGERPRINT)
        except InputError:
            return "damaged"
        if stored != self.of(exposure):
            return "stale"
        return None if is_intact(path) else "damaged"

    @cached_property
    def _of_take(self) -> tuple[object, ...]:
        retimer, take, sensor = self._retimer, self._retimer.take, self._retimer.sensor
        values = ((item, getattr(take.settings, item.name)) for item in TABLE)
        chosen = [(s.name, v) for s, v in values if (s.name in _DECISIVE or s.group == DECODING) and v != s.default]
        converted = take.settings.output_colorspace or take.settings.colorspace or take.plates.main.encoding.to_linear
        return (
            (__version__, digest_of(retimer.weights), retimer.flow and type(retimer.flow).__qualname__),
            (chosen, take.settings.cuts.detected, take.source.camera, take.plates.main.encoding.name),
            sensor if sensor.layout.dual or sensor.cfa else None,  # an ordinary plate's noise decides nothing
            (take.plates.canvas, retimer.footprint.tiles, take.plates.frames.start, take.rate, retimer.rate),
            [aid.flag for aid in retimer.repairs.aids],
            load_config(active_config()).getCacheID() if converted and os.environ.get("OCIO") else None,
        )

    def _digest_sources(self, number: int) -> list[str]:
        plates, aids = self._retimer.take.plates, self._retimer.repairs.aids
        return [*(source.digest(number) for source in plates.sources), *(aid.digest(number) for aid in aids)]
