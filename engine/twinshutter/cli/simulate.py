"""Make dual-exposure plates, and the truth between them, from a high-frame-rate clip."""

import argparse
import shlex
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from twinshutter.cli.flags import add_settings
from twinshutter.cli.progress import add_progress, showing_progress
from twinshutter.render.setting import Kind, choice, integer, number
from twinshutter.render.settings import TABLE

if TYPE_CHECKING:
    from twinshutter.scenes.from_clip import Simulation

Option: TypeAlias = tuple[str, Kind[Any], str | None, str]  # flag, kind, default and help

_KINDS = {setting.name: setting.kind for setting in TABLE}
_OPTIONS: tuple[Option, ...] = (
    ("--layout", choice("columns", "rows", "quad", "separate", "none"), "columns", "where the two exposures go"),
    ("--interleave-width", _KINDS["interleave_width"], "1", "lines of one exposure that lie side by side"),
    ("--phase", _KINDS["phase"], "0", "X,Y at which a run of the short exposure starts"),
    ("--ratio", _KINDS["ratio"], "4", "how many times brighter the long exposure is"),
    ("--exposures", choice("time", "gain"), "time", "how the exposures differ"),
    ("--cfa", _KINDS["cfa"], None, "record a mosaic with these colours, such as RGGB"),
    ("--period", integer(1, 1000), "12", "clip frames from one plate to the next"),
    ("--long-frames", integer(1, 1000), "4", "clip frames in the long exposure"),
    ("--speed", _KINDS["speed"], "1/4", "the retime that the truth is made for"),
    ("--brightness", number(0.001, 1000), None, "what the clip's white reads in the long exposure; the ratio, up to 4"),
    ("--noise", number(0, 100), "1", "noise relative to a CMV12000; 0 is clean"),
    ("--seed", integer(0, 2**32), "0", "seed of the noise"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clip", metavar="CLIP", help="a movie, a folder, or a sequence such as clip.####.png")
    parser.add_argument("folder", metavar="FOLDER", help="a new or empty folder")
    add_simulation(parser)
    add_settings(parser, only=["colorspace"])


def run(args: argparse.Namespace) -> None:
    from twinshutter.scenes.from_clip import simulate

    simulation = simulation_from(args)
    with showing_progress(args.progress) as show:
        delivery = simulate(args.clip, args.folder, simulation, colorspace=args.colorspace, progress=show)
    retime = ["twinshutter", "retime", delivery.sequence("plate"), delivery.sequence("retimed")]
    retime += ["--speed", simulation.speed, "--profile", delivery.profile]
    retime += ["--long", delivery.sequence("long")] if simulation.layout.pattern == "separate" else []
    print(f"Wrote plates and truth to {delivery.folder}. To match {delivery.sequence('truth')}, run:")
    print(shlex.join(map(str, retime)))


def add_simulation(parser: argparse.ArgumentParser) -> None:
    add_progress(parser)
    add_options(parser, "simulation", _OPTIONS)


def simulation_from(args: argparse.Namespace) -> "Simulation":
    from twinshutter.scenes.from_clip import Simulation
    from twinshutter.sensor.model import Layout

    given = options_from(args, "simulation")
    layout = Layout(given.pop("layout"), given.pop("interleave_width"), given.pop("phase"))
    return Simulation(layout=layout, by_gain=given.pop("exposures") == "gain", **given)


def add_options(parser: argparse.ArgumentParser, group: str, options: Iterable[Option]) -> None:
    """Values are stored under the group's name, so that none is taken for the retime's setting of the same flag."""
    section = parser.add_argument_group(group.capitalize())
    for flag, kind, default, text in options:
        section.add_argument(
            flag,
            dest=f"{group}.{flag.removeprefix('--').replace('-', '_')}",
            type=partial(_read, kind),
            default=default,
            metavar="|".join(kind.choices) or kind.name.upper(),
            help=f"{text} (default: {default})" if default else text,
        )


def options_from(args: argparse.Namespace, group: str) -> dict[str, Any]:
    prefix = f"{group}."
    return {name.removeprefix(prefix): value for name, value in vars(args).items() if name.startswith(prefix)}


def _read(kind: Kind[Any], given: str) -> object:
    try:
        return kind.read(given)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{given!r} is not valid: {error}") from error
