"""Shoots a generated scene with a dual-exposure sensor, retimes it, and sets the result beside the truth."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from twinshutter.arrays import Pixels
from twinshutter.errors import OutputError
from twinshutter.evaluation.methods import straight_line
from twinshutter.io.decoding import Decoder
from twinshutter.io.opening import open_source
from twinshutter.io.review import write_movie
from twinshutter.render.job import Job, Progress
from twinshutter.render.retimer import Retimer
from twinshutter.render.settings import Settings
from twinshutter.scenes.delivery import RATE, Delivery
from twinshutter.scenes.from_clip import sensor_noise
from twinshutter.scenes.harbour import BALL, BALL_DIAMETER, HEIGHT, WIDTH, harbour
from twinshutter.scenes.preview import (
    Screen,
    captioned,
    contact_sheet,
    on_screen,
    tone_mapped,
    write_picture,
)
from twinshutter.sensor.model import Exposure, Layout, Sensor, exposures_by_time
from twinshutter.sensor.simulation import expose

_SENSOR = Sensor(Layout("columns"), *exposures_by_time(8, 180), short_noise=sensor_noise(), long_noise=sensor_noise())
_PLATES = range(1, 7)
_SCENE_ZERO = 3  # the plate that shows the scene's time 0
_SPEED = Fraction(1, 8)
_SHOWN = Fraction(7, 2)  # the middle of the take
_INSET, _ZOOM = 120, 2  # pixels of the frame, and their magnification


@dataclass(frozen=True)
class Demo:
    """What the demo left, and its PSNR in dB on the tone-mapped frame that the picture shows."""

    folder: Path
    picture: Path
    movie: Path
    straight_psnr: float
    psnr: float


def run_demo(parent: Path, progress: Callable[[Progress], object] | None = None) -> Demo:
    """Writes into a new folder under `parent`."""
    scene, rng = harbour(), np.random.default_rng(0)

    def light(time: float, exposure: Exposure) -> Pixels:
        return scene.exposed(time - _SCENE_ZERO + exposure.start, time - _SCENE_ZERO + exposure.end)

    delivery = Delivery(_new_folder(parent), _SENSOR)
    plates = {n: expose(light(n, _SENSOR.short), light(n, _SENSOR.long), _SENSOR, rng) for n in _PLATES}
    for number, plate in plates.items():
        delivery.write_plate(number, plate)

    # The layout and the ratio are left for the retimer to find.
    retimer = Retimer(str(delivery.sequence("plate")), Settings(speed=_SPEED, depth="half"))
    job = Job(retimer, str(delivery.sequence("retimed")))
    job.run(progress)
    results = Decoder(open_source(str(job.pattern)))

    before = int(_SHOWN)
    straight = straight_line(retimer, before)(_SHOWN).pixels
    shown = next(number for number in job.frames if retimer.timing.source_time(number) == _SHOWN)
    ours, truth = results.read(shown).pixels, light(float(_SHOWN), _SENSOR.short)
    delivery.write_truth(shown, truth)

    folder = delivery.folder
    demo = Demo(folder, folder / "comparison.png", folder / "preview.mp4", _psnr(straight, truth), _psnr(ours, truth))
    panels = [
        (_with_close_up(plates[before].pixels, before), "Plate: short and long exposures in alternate columns"),
        (_with_close_up(truth, _SHOWN), "Truth, half a frame later"),
        (_with_close_up(straight, _SHOWN), f"Straight-line motion: {demo.straight_psnr:.1f} dB"),
        (_with_close_up(ours, _SHOWN), f"Twinshutter: {demo.psnr:.1f} dB"),
    ]
    write_picture(demo.picture, contact_sheet([panels[:2], panels[2:]]))

    def beside_plate(number: int) -> Screen:
        plate = on_screen(plates[int(retimer.timing.source_time(number))].pixels)
        retimed = on_screen(results.read(number).pixels)
        return np.hstack([captioned(plate, "Plates"), captioned(retimed, f"Twinshutter at {_SPEED} speed")])

    write_movie(demo.movie, ((beside_plate(number), None) for number in job.frames), Fraction(RATE))
    return demo


def _new_folder(parent: Path) -> Path:
    for attempt in count(1):
        folder = parent / ("twinshutter-demo" if attempt == 1 else f"twinshutter-demo-{attempt}")
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise OutputError(f"{folder} cannot be made: {error.strerror}. Run the demo in another folder.") from error
    return folder


def _psnr(result: Pixels, truth: Pixels) -> float:
    return float(cv2.PSNR(tone_mapped(result), tone_mapped(truth), 1))


def _with_close_up(light: Pixels, time: Fraction | int) -> Screen:
    """The frame, with a close-up of the ball in which a ring marks where it truly is."""
    picture = on_screen(light)
    x, y = (
        float(value[0, 0]) for value in BALL.to_screen(np.zeros(1), np.zeros(1), np.array([time - _SCENE_ZERO], float))
    )
    left, top = round(x + (WIDTH - _INSET) / 2), round(y + (HEIGHT - _INSET) / 2)
    inset = picture[top : top + _INSET, left : left + _INSET].repeat(_ZOOM, axis=0).repeat(_ZOOM, axis=1)
    side = len(inset)
    cv2.circle(inset, (side // 2, side // 2), BALL_DIAMETER * _ZOOM // 2 + 2, (255, 255, 255), 1, cv2.LINE_AA)
    cv2.rectangle(inset, (0, 0), (side - 1, side - 1), (235, 235, 235))
    picture[-side - 8 : -8, -side - 8 : -8] = inset
    return picture
