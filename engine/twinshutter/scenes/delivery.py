"""A folder of simulated footage: plates, the profile of their sensor, and the truth that a retime should match."""

from dataclasses import dataclass, replace
from pathlib import Path

from twinshutter.arrays import Pixels
from twinshutter.errors import OutputError
from twinshutter.frame import Frame
from twinshutter.io.atomic import atomic_write
from twinshutter.io.pattern import FilePattern
from twinshutter.io.writing import write_image
from twinshutter.render.destination import make_writable
from twinshutter.render.profile import Profile
from twinshutter.render.settings import Settings
from twinshutter.sensor.model import Plate, Sensor

RATE = 24  # frames a second, at which simulated plates claim to be shot


@dataclass(frozen=True)
class Delivery:
    folder: Path
    sensor: Sensor
    colorspace: str | None = None

    @property
    def profile(self) -> Path:
        return self.folder / "profile.json"

    def sequence(self, name: str) -> FilePattern:
        """`name` is plate, long or truth."""
        return FilePattern(self.folder / name, f"{name}.", 4, ".exr")

    def write_profile(self) -> None:
        with atomic_write(self.profile) as partial:
            partial.write_text(Profile(self.sensor, Settings()).to_json(), encoding="utf-8")

    def write_plate(self, number: int, plate: Plate) -> None:
        seconds = self.sensor.long.duration / RATE
        self._write("plate", number, plate.pixels, ExposureTime=seconds)
        if plate.long is not None:
            self._write("long", number, plate.long, ExposureTime=seconds)

    def write_truth(self, number: int, light: Pixels) -> None:
        self._write("truth", number, light)

    def _write(self, name: str, number: int, pixels: Pixels, **metadata: object) -> None:
        header = Frame.of(pixels).header
        header = replace(header, colorspace=self.colorspace, metadata={"FramesPerSecond": (RATE, 1), **metadata})
        write_image(self.sequence(name).path(number), Frame(header, pixels))


def empty_folder(folder: Path) -> Path:
    """Files left from another run would pass for part of this one, so nothing is written beside others."""
    make_writable(folder)
    if any(folder.iterdir()):
        raise OutputError(f"{folder} is not empty. Name a new folder.")
    return folder
