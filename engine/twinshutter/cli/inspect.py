"""Describe footage and calibrate its sensor."""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from twinshutter.channels import Meaning
from twinshutter.cli.flags import add_input, add_settings, settings_from
from twinshutter.errors import InputError, OutputError
from twinshutter.render.settings import DECODING, SENSOR

if TYPE_CHECKING:
    from twinshutter.render.retimer import Retimer
    from twinshutter.render.take import Take

REPORT_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--scan", action="store_true", help="read every frame, and list the cuts and repeated frames")
    parser.add_argument("--save-profile", type=Path, metavar="PATH", help="save the calibration, for --profile")
    add_settings(
        parser, only=(SENSOR, DECODING, "fps_in", "first_frame", "input_range", "missing", "overwrite", "threads")
    )


def run(args: argparse.Namespace) -> None:
    settings = settings_from(args)
    from twinshutter import Retimer
    from twinshutter.render.shots import scan

    retimer = Retimer(args.input, replace(settings, quality="draft", device="cpu"))  # tracking motion needs no networks
    shots = scan(retimer.take, retimer.timeline.keys) if args.scan else None
    report = _report(retimer) | {"cuts": shots and sorted(shots.cuts), "repeats": shots and sorted(shots.repeats)}
    if args.save_profile:
        _save_profile(retimer.take, args.save_profile)
    print(json.dumps(report, indent=2) if args.json else _as_text(report))


def _report(retimer: "Retimer") -> dict[str, Any]:
    from twinshutter.evaluation.nonuniformity import class_of, plate_nonuniformity

    take, source, sensor = retimer.take, retimer.take.source, retimer.sensor
    nonuniformity = plate_nonuniformity(retimer)
    return {
        "version": REPORT_VERSION,
        "source": source.name,
        "first": source.frames[0],
        "last": source.frames[-1],
        "missing": [number for number in source.frames if not source.has(number)],
        "rate": str(take.rate) if take.rate else None,
        "data_window": asdict(take.plates.canvas),
        "display_window": asdict(source.header.display_window),
        "channels": {channel.name: channel.type for channel in source.header.channels},
        "meanings": dict(zip(take.header.names, take.meanings, strict=True)),
        "parts": [part.metadata.get("name") for part in source.header.parts],
        "camera": asdict(source.camera) if source.camera else None,
        "decoded_as": take.plates.main.encoding.name,
        "colorspace": retimer.development.colorspace,
        "ratio": sensor.ratio,
        "exposures": ("time" if sensor.records_motion else "gain") if sensor.layout.dual else None,
        "plate_shutter": round(360 * sensor.long.duration, 3) or None,
        "plate_shutter_from": take.calibration.shutter_from if sensor.long.duration else None,
        "nonuniformity": nonuniformity,
        "motion_class": class_of(nonuniformity),
        "sensor": asdict(sensor),
    }


def _as_text(report: dict[str, Any]) -> str:
    from twinshutter.frame import Window
    from twinshutter.timing.frame_list import format_frames

    sensor, layout, dual = report["sensor"], report["sensor"]["layout"], report["exposures"] is not None
    data, display = Window(**report["data_window"]), Window(**report["display_window"])
    interleaved = dual and layout["pattern"] != "separate"
    camera = report["camera"]
    noise = "shot {shot:.3g}, read {read:.3g}"
    rows = {
        "source": report["source"],
        "frames": f"{report['first']} to {report['last']}",
        "missing": format_frames(report["missing"]),
        **{key: report[key] is not None and (format_frames(report[key]) or "none") for key in ("cuts", "repeats")},
        "rate": report["rate"],
        "size": display,
        "data window": data != display and data,
        "channels": ", ".join(f"{name} ({kind})" for name, kind in report["channels"].items()),
        "parts": ", ".join(map(str, report["parts"])),
        **{str(meaning): _channels_meaning(meaning, report) for meaning in Meaning if meaning is not Meaning.COLOUR},
        "decoded as": report["decoded_as"],
        "colour space": report["colorspace"],
        "file's levels": camera and "{black:g} to {white:g}".format(**camera),
        "file's balance": camera and ",".join(f"{gain:.4g}" for gain in camera["white_balance"] or ()),
        "mosaic": sensor["cfa"],
        "layout": layout["pattern"],
        "line width": interleaved and layout["width"],
        "phase": interleaved and "{},{}".format(*layout["phase"]),
        "ratio": dual and f"{report['ratio']:.2f}, by {report['exposures']}",
        "plate shutter": report["plate_shutter"]
        and "{plate_shutter:.0f} degrees ({plate_shutter_from})".format(**report),
        "black offset": dual and f"{sensor['black_offset']:.5f}",
        "short noise": dual and noise.format(**sensor["short_noise"]),
        "long noise" if dual else "noise": noise.format(**sensor["long_noise"]),
        "motion": report["motion_class"] and "{motion_class} (non-uniformity {nonuniformity:.4f})".format(**report),
    }
    return "\n".join(f"{label:15}{value}" for label, value in rows.items() if value)


def _channels_meaning(wanted: Meaning, report: dict[str, Any]) -> str:
    return ", ".join(name for name, meaning in report["meanings"].items() if meaning is wanted)


def _save_profile(take: "Take", path: Path) -> None:
    from twinshutter.io.atomic import atomic_write
    from twinshutter.render.destination import refuse_sources
    from twinshutter.render.profile import Profile

    refuse_sources([path], take.plates.sources)
    if path.exists() and not take.settings.overwrite:
        try:
            Profile.load(path)
        except InputError as error:
            raise OutputError(
                f"{path} exists, and is not a profile. Choose another name, or pass --overwrite."
            ) from error
    with atomic_write(path) as partial:
        partial.write_text(Profile(take.calibration.sensor, take.settings).to_json(), encoding="utf-8")
