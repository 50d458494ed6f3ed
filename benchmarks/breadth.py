"""Times every feature through the command line, the API and the OpenFX plug-in, and its peers.

Each run is a new process that makes the same few output frames from the middle of a take, calibration included.
ffmpeg's minterpolate runs where it is installed. Peers get the ordinary take, and write nothing.
"""

import argparse
import itertools
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from fractions import Fraction
from math import ceil
from pathlib import Path

from measuring import SIZES, TWINSHUTTER, heading, make_take, process, row

# The kind of take, and settings. In a value, {take} and {out} are folders.
FEATURES: dict[str, tuple[str, dict[str, str]]] = {
    "ordinary": ("plain", {}),
    "columns": ("columns", {}),
    "rows": ("rows", {}),
    "quad": ("quad", {}),
    "separate": ("separate", {"long": "{take}/long"}),
    "raw": ("raw", {"raw_size": "{width}x{height}"}),
    "movie": ("movie", {}),
    "layers": ("layers", {}),
    "shutter": ("plain", {"shutter": "180"}),
    "curve": ("plain", {"speed_curve": "{{curve L x1 {speed} x1000 1}}"}),
    "report": ("plain", {"report": "{out}/report.html"}),
}
_CLIENT = sys.executable, Path(__file__).with_name("clients.py")
_INTERFACES = "cli", "api", "ofx"
_SOURCE_FRAMES, _FIRST_SHOWN = 12, 3


def _runs(take: Path, out: Path, given: dict[str, str], frames: range, program: Path) -> dict[str, list[object]]:
    flags = [word for name, value in given.items() for word in ("--" + name.replace("_", "-"), value)]
    job = json.dumps(
        {"take": str(take), "out": str(out), "settings": given, "frames": list(frames), "host": str(program)}
    )
    output = f"{out}/out.####.exr", "--compression", "none", "--frames", f"{frames[0]}-{frames[-1]}"
    return {
        "cli": [*TWINSHUTTER, "retime", take, *output, *flags],
        "api": [*_CLIENT, "api", job],
        "ofx": [*_CLIENT, "ofx", job],
    }


def _peers(take: Path, speed: Fraction, frames: range, others: list[str]) -> Iterator[tuple[str, list[object]]]:
    times = [1 + (number - 1) * speed for number in frames]
    if shutil.which("ffmpeg"):
        first, count = int(times[0]), ceil(times[-1]) - int(times[0]) + 2  # the filter drops the last interval
        reading = "-framerate", 1, "-start_number", first, "-t", count, "-i", take / "plate.%04d.exr"
        filters = (
            f"format=yuv420p,minterpolate=fps={1 / speed}:mi_mode=mci:mc_mode=aobmc:me_mode=bidir:vsbmc=1:scd=none"
        )
        yield (
            "minterpolate",
            ["ffmpeg", "-v", "error", *reading, "-vf", filters, "-frames:v", len(frames), "-f", "null", "-"],
        )
    for name in others:
        job = json.dumps({"take": str(take), "times": list(map(float, times)), "function": name})
        yield name.partition(":")[2], [*_CLIENT, "peer", job]


def _cell(command: list[object], out: Path) -> str:
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    measured, own = process(*command), out / "measured.json"  # a client that has more to leave out says so
    return "{:.1f} s, {:.0f} MB".format(*json.loads(own.read_text()) if own.exists() else measured)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["540p", "1080p", "4K"])
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--speeds", nargs="+", default=["0.1", "0.5", "2"])
    parser.add_argument("--interfaces", nargs="+", choices=_INTERFACES, default=_INTERFACES)
    parser.add_argument("--frames", type=int, default=4, help="output frames in each run")
    parser.add_argument("--quality", default="normal")
    parser.add_argument("--device", default="cpu")
    parser.add_argument(
        "--peers", nargs="+", default=[], metavar="MODULE:FUNCTION", help="interpolators of two RGB arrays and a time"
    )
    args = parser.parse_args()
    heading("size", "feature", "through", *(f"speed {speed}" for speed in args.speeds))
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch), Path(scratch, "out")
        process(*_CLIENT, "build", json.dumps({"out": scratch}))
        for size in args.sizes:
            by_kind = sorted(args.features, key=lambda name: FEATURES[name][0] != "plain")
            for kind, features in itertools.groupby(by_kind, lambda name: FEATURES[name][0]):
                take = make_take(folder / kind, SIZES[size], _SOURCE_FRAMES, kind)
                for feature in features:
                    _time_feature(args, size, feature, take, out, folder / "test_host")
                shutil.rmtree(folder / kind)


def _time_feature(args: argparse.Namespace, size: str, feature: str, take: Path, out: Path, program: Path) -> None:
    cells: dict[str, list[str]] = {}
    for speed in map(Fraction, args.speeds):
        facts = {"take": take, "out": out, "speed": speed, "height": SIZES[size][0], "width": SIZES[size][1]}
        given = {name: value.format(**facts) for name, value in FEATURES[feature][1].items()}
        given |= {"quality": args.quality, "device": args.device} | (
            {} if feature == "curve" else {"speed": str(speed)}
        )
        first = 1 + ceil((_FIRST_SHOWN - 1) / speed)
        frames = range(first, first + args.frames)
        runs = {name: run for name, run in _runs(take, out, given, frames, program).items() if name in args.interfaces}
        if feature in ("layers", "report"):  # a host has neither
            runs.pop("ofx", None)
        for name, command in (
            runs | dict(_peers(take, speed, frames, args.peers) if feature == "ordinary" else ())
        ).items():
            cells.setdefault(name, []).append(_cell(command, out))
    for name, results in cells.items():
        row([size, feature, name, *results])


if __name__ == "__main__":
    main()
