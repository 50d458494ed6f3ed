"""A take: its footage, how that is decoded, and the sensor that recorded it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Literal, cast

import numpy as np

from twinshutter.channels import classify
from twinshutter.errors import InputError, UsageError
from twinshutter.io.decoding import Decoder
from twinshutter.io.metadata import largest_code, shutter_angle
from twinshutter.io.opening import Footage, open_source
from twinshutter.io.renumbered import Renumbered
from twinshutter.io.source import Source
from twinshutter.motion.shutter import estimate_shutter, shutter_frames
from twinshutter.render.output_channels import with_output_channels
from twinshutter.render.plates import Plates
from twinshutter.render.profile import Profile
from twinshutter.render.settings import Settings
from twinshutter.render.survey import Survey
from twinshutter.sensor.calibration import DEFAULT_SHUTTER, Known, calibrate, sample_frames
from twinshutter.sensor.model import Layout, Pattern, Sensor, exposures_by_gain, exposures_by_time


@dataclass(frozen=True)
class Calibration:
    sensor: Sensor
    shutter_from: Literal["given", "profile", "metadata", "measured", "assumed"]


class Take:
    def __init__(
        self,
        footage: Footage,
        settings: Settings,
        long: Footage | None = None,
        first_frame: int = 1,
        survey: Survey | None = None,
    ) -> None:
        self.survey = survey
        self._profile = Profile.load(settings.profile) if settings.profile else None
        settings = self._profile.fill(settings) if self._profile else settings
        source = open_source(footage, first_frame, settings.raw_size)
        self.shift = 0 if settings.first_frame is None else settings.first_frame - source.frames[0]
        self.source = Renumbered(source, self.shift) if self.shift else source
        self.settings = settings = self._with_sensor_facts(settings)
        long = settings.long if long is None else long
        self._known = _known(settings, separate=long is not None)
        if self._profile:
            self._require_agreement(self._profile.sensor)
        stated = (
            self._profile.sensor if self._profile else Sensor(Layout(self._known.pattern or "none"), cfa=settings.cfa)
        )
        self._dual_was_stated = stated.layout.dual

        def decoder(source: Source) -> Decoder:
            raw = stated.layout.dual or stated.cfa is not None or source.camera is not None
            black, white, rules = settings.black, settings.white, settings.channel_rules or ()
            return Decoder(source, settings.colorspace, sensor_data=raw, black=black, white=white, rules=rules)

        long_decoder = (
            None if long is None else decoder(Renumbered(open_source(long, first_frame, settings.raw_size), self.shift))
        )
        self.plates = Plates(
            decoder(self.source), long_decoder, settings.input_range, survey.canvas if survey else None
        )
        self.rate = settings.fps_in or self.source.rate
        if stated.cfa and self.source.header.beauty != 1:
            raise InputError(f"{self.source.name} is in colour, but a mosaic has one channel. Leave out --cfa.")
        if survey and (survey.sensor.layout.pattern == "separate") != (long is not None):
            raise InputError("The stored calibration and --long disagree on whether the exposures are separate.")
        if survey and bool(survey.sensor.cfa) != bool(settings.cfa):
            raise InputError("The stored calibration and --cfa disagree on whether the plate is a mosaic.")
        self.header = with_output_channels(self.source.header, settings)
        self.meanings = classify(self.header, settings.channel_rules or ())  # of the channels of a merged frame
        self.runs = self._bridged_runs() if settings.missing == "bridge" else [self.plates.frames]

    @cached_property
    def calibration(self) -> Calibration:
        """Measured on first use, from a fixed sample of the take, whichever frames are rendered."""
        known = self._known
        if self.survey:
            return Calibration(self.survey.sensor, "given")
        if self._profile:
            sensor = _exposed(self._profile.sensor, known.ratio, known.shutter, known.by_gain)
            return Calibration(sensor, "given" if known.shutter else "profile")
        sensor = self._measure_sensor()
        if known.shutter or not sensor.layout.dual:
            return Calibration(sensor, "given" if known.shutter else "assumed")
        return self._with_shutter(sensor)

    def calibration_frames(self, dual: bool = True) -> list[int]:
        """Those that calibration may read. Fewer, once the take is known not to be `dual`."""
        if self._profile:
            return []
        for_shutter = dual and not self._known.shutter and self._known.pattern != "none"
        return sorted({*self._sensor_frames(), *(chain(*self._shutter_runs()) if for_shutter else ())})

    @property
    def frame_bytes(self) -> int:
        return 4 * self.plates.canvas.width * self.plates.canvas.height * len(self.header.channels)

    @property
    def ceiling(self) -> float:
        """The light at which every exposure clips. Ordinary float frames have no such level, unless --white says so."""
        sensor, curve = self.calibration.sensor, self.plates.main.encoding.to_linear
        if sensor.layout.dual or sensor.cfa:
            return sensor.ratio
        if not (largest_code(self.source.header) or self.settings.white):
            return np.inf
        return float(curve(np.ones((1, 1, 3), np.float32)).max()) if curve else 1

    def _with_sensor_facts(self, settings: Settings) -> Settings:
        """Where the flags and the profile leave the mosaic and the levels open, a raw file gives them."""
        camera = self.source.camera
        cfa = settings.cfa or (self._profile.sensor.cfa if self._profile else None)
        if camera is None:
            return replace(settings, cfa=cfa)
        black = camera.black if settings.black is None else settings.black
        return replace(settings, cfa=cfa or camera.cfa, black=black, white=settings.white or camera.white)

    def _bridged_runs(self) -> list[range]:
        for end in (self.plates.frames[0], self.plates.frames[-1]):
            self.plates.require(end, "a bridge needs a frame at both its ends")
        return self.plates.runs()

    def _sensor_frames(self) -> list[int]:
        usable = self.runs[0] if len(self.runs) == 1 else list(chain(*self.runs))
        return [usable[index] for index in sample_frames(range(len(usable)))]

    def _shutter_runs(self) -> list[range]:
        frames = max(self.runs, key=len)
        return shutter_frames(frames, sample_frames(frames))

    def _measure_sensor(self) -> Sensor:
        numbers = self._sensor_frames()
        for number in numbers:
            self.plates.require(number, "calibration needs it", bridgeable=True)
        sample = {number: self.plates.read(number) for number in numbers}
        encoding = self.plates.main.encoding
        unasked_curve = encoding.to_linear is not None and not self._dual_was_stated
        try:
            sensor = calibrate(list(sample.values()), self._known)
        except InputError as error:
            hint = f" It was decoded as {encoding.name}; for sensor values, pass --colorspace linear."
            raise InputError(f"{self.source.name}: {error}{hint if unasked_curve else ''}") from error
        if sensor.layout.dual and unasked_curve:
            raise InputError(
                f"{self.source.name} is interleaved, but was decoded as {encoding.name}. Pass --colorspace linear; "
                f"or, if it really is encoded, both --colorspace and --layout {sensor.layout.pattern}."
            )
        if not sensor.layout.dual and (self._known.ratio or self._known.phase or self._known.width):
            raise InputError(
                f"{self.source.name} shows no interleave for --ratio, --phase or --interleave-width to apply to. "
                "Name it with --layout, or leave them out."
            )
        self.plates.keep(sample)
        return sensor

    def _with_shutter(self, sensor: Sensor) -> Calibration:
        by_gain = self._known.by_gain
        stated = shutter_angle(self.source.header, self.rate)
        # Metadata gives an exposure time for dual ISO too, so only the pixels can tell time from gain.
        must_measure = by_gain is None or not (by_gain or stated)
        measured = self._measure_shutter(sensor) if must_measure else None
        by_gain = measured == 0 if by_gain is None else by_gain
        sensor = _exposed(sensor, None, stated or measured or DEFAULT_SHUTTER, by_gain)
        return Calibration(sensor, "metadata" if stated else "measured" if measured else "assumed")

    def _measure_shutter(self, sensor: Sensor) -> float | None:
        runs = self._shutter_runs()
        for number in chain(*runs):
            self.plates.require(number, "measuring the plate's shutter needs it")
        return estimate_shutter(self.plates.read, runs, sensor)

    def _require_agreement(self, sensor: Sensor) -> None:
        """A profile's levels and noise were measured on its own layout, so a flag cannot swap that."""
        known, layout = self._known, sensor.layout
        flagged = Layout(known.pattern or layout.pattern, known.width or layout.width, known.phase or layout.phase)
        if layout.pattern == "separate" and known.pattern != "separate":
            raise UsageError(f"{self.settings.profile} is for exposures in separate files. Pass --long.")
        same_layout = flagged.pattern == layout.pattern and (flagged.short_mask() == layout.short_mask()).all()
        if not same_layout or known.cfa not in (None, sensor.cfa) or (known.ratio and not layout.dual):
            raise UsageError(f"{self.settings.profile} describes another layout than the flags do. Leave out one.")


def _known(settings: Settings, separate: bool) -> Known:
    if separate and settings.layout != "auto":
        raise UsageError(f"--long gives each exposure its own files, so --layout {settings.layout} cannot apply.")
    return Known(
        pattern="separate" if separate else None if settings.layout == "auto" else cast(Pattern, settings.layout),
        width=settings.interleave_width,
        phase=settings.phase,
        ratio=settings.ratio,
        cfa=settings.cfa,
        shutter=settings.plate_shutter,
        by_gain=None if settings.exposures == "auto" else settings.exposures == "gain",
    )


def _exposed(sensor: Sensor, ratio: float | None, shutter: float | None, by_gain: bool | None) -> Sensor:
    """The sensor with other exposures; None keeps what it has."""
    if ratio is None and shutter is None and by_gain is None:
        return sensor
    by_time = sensor.records_motion if by_gain is None else sensor.layout.dual and not by_gain
    exposures = exposures_by_time if by_time else exposures_by_gain
    short, long = exposures(ratio or sensor.ratio, shutter or 360 * sensor.long.duration)
    return replace(sensor, short=short, long=long)
