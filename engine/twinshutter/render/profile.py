"""A profile file: a sensor's calibration, with the decoding that it was measured under."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from twinshutter.errors import InputError, TwinshutterError, unreadable
from twinshutter.render.settings import DECODING, TABLE, Settings
from twinshutter.sensor import profile
from twinshutter.sensor.model import Sensor

_DECODING_NAMES = [setting.name for setting in TABLE if setting.group == DECODING and setting.name != "channel_rules"]


@dataclass(frozen=True)
class Profile:
    sensor: Sensor
    settings: Settings  # only its decoding is stored: the clip level and the noise mean nothing without that

    @classmethod
    def load(cls, path: Path) -> "Profile":
        try:
            document = json.loads(path.read_bytes())
            decoding = document.pop("decoding", {}) if isinstance(document, dict) else {}
            sensor = profile.from_json(json.dumps(document))
            if not isinstance(decoding, dict) or set(decoding) - set(_DECODING_NAMES):
                raise ValueError(f"decoding may hold only {', '.join(_DECODING_NAMES)}")
            return cls(sensor, Settings(**decoding))
        except OSError as error:
            raise unreadable(path, error) from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a profile: {error}. Save one with `twinshutter inspect`.") from error
        except TwinshutterError as error:
            raise InputError(f"{path}: {error}") from error

    def to_json(self) -> str:
        decoding = {name: getattr(self.settings, name) for name in _DECODING_NAMES}
        return json.dumps({**json.loads(profile.to_json(self.sensor)), "decoding": decoding}, indent=2) + "\n"

    def fill(self, settings: Settings) -> Settings:
        """`settings`, with this profile's decoding wherever they leave it open."""
        stored = {name: getattr(self.settings, name) for name in _DECODING_NAMES if getattr(settings, name) is None}
        return replace(settings, **stored)
