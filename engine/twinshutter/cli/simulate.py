"""Make dual-exposure plates, and the truth between them, from a high-frame-rate clip."""

import argparse
import shlex
from contextlib import ExitStack
from functools import cache
from typing import TYPE_CHECKING, Any

from twinshutter.cli.flags import add_settings
from twinshutter.cli.progress import STYLES, showing_progress
from twinshutter.render.setting import Kind, choice, integer, number
from twinshutter.render.settings import TABLE

if TYPE_CHECKING:
    from twinshutter.render.job import Progress

_KINDS = {setting.name: setting.kind for setting in TABLE}
_OPTIONS: tuple[tuple[str, Kind[Any], str | None, str], ...] = (
    ("--layout", choice("columns", "rows", "quad", "separate", "none"), "columns", "where the two exposures go"),
    ("--interleave-width", _KINDS["interleave_width"], "1", "lines of one exposure that lie side by side"),
    ("--phase", _KINDS["phase"], "0", "X,Y at which a run of the short exposure starts"),
    ("--ratio", _KINDS["ratio"], "4", "how many times brighter the long exposure is"),
    ("--exposures", choice("time", "gain"), "time", "how the exposures differ"),
    ("--cfa", _KINDS["cfa"], None, "record a mosaic with these colours, such as RGGB"),
    ("--period", integer(1, 1000), "12", "clip frames from one plate to the next"),
    ("--long-frames", integer(1, 1000), "4", "clip frames in the long exposure"),
    ("--speed", _KINDS["speed"], "1/4", "the retime that the truth is numbered for"),
    ("--brightness", number(0.001, 1000), None, "what the clip's white reads in the long exposure; the ratio, up to 4"),
    ("--noise", number(0, 100), "1", "noise relative to a CMV12000; 0 is clean"),
    ("--seed", integer(0, 2**32), "0", "seed of the noise"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clip", metavar="CLIP", help="a movie, a folder, or a sequence such as clip.####.png")
    parser.add_argument("folder", metavar="FOLDER", help="a new or empty folder")
    parser.add_argument("--progress", choices=STYLES, default="auto", help="auto shows a bar on a terminal")
    for flag, kind, default, text in _OPTIONS:
        _add_option(parser, flag, kind, default, f"{text} (default: {default})" if default else text)
    add_settings(parser, only=["colorspace"])


def _add_option(parser: argparse.ArgumentParser, flag: str, kind: Kind[Any], default: str | None, text: str) -> None:
    def read(given: str) -> object:
        try:
            return kind.read(given)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{given!r} is not valid: {error}") from error

    parser.add_argument(
        flag, type=read, default=default, metavar="|".join(kind.choices) or kind.name.upper(), help=text
    )


def run(args: argparse.Namespace) -> None:
    from twinshutter.scenes.from_clip import Simulation, simulate
    from twinshutter.sensor.model import Layout

    simulation = Simulation(
        layout=Layout(args.layout, args.interleave_width, args.phase),
        by_gain=args.exposures == "gain",
        **{name: getattr(args, name) for name in ("ratio", "cfa", "period", "long_frames", "speed")},
        **{name: getattr(args, name) for name in ("brightness", "noise", "seed")},
    )
    with ExitStack() as stack:
        # Only the first report says how many frames there are.
        display = cache(lambda total: stack.enter_context(showing_progress(args.progress, total)))

        def show(report: "Progress") -> None:
            if update := display(report.total):
                update(report)

        delivery = simulate(args.clip, args.folder, simulation, colorspace=args.colorspace, progress=show)
    retime = ["twinshutter", "retime", delivery.sequence("plate"), delivery.sequence("retimed")]
    retime += ["--speed", args.speed, "--profile", delivery.profile]
    retime += ["--long", delivery.sequence("long")] if args.layout == "separate" else []
    print(f"Wrote plates and truth to {delivery.folder}. To match {delivery.sequence('truth')}, run:")
    print(shlex.join(map(str, retime)))
