"""Score retimes against high-frame-rate clips."""

import argparse

from twinshutter.cli.flags import add_settings, settings_from
from twinshutter.cli.progress import showing_progress
from twinshutter.cli.simulate import Option, add_options, add_simulation, options_from, simulation_from
from twinshutter.render.setting import integer
from twinshutter.render.settings import ENGINE

_OPTIONS: tuple[Option, ...] = (
    ("--plates", integer(2, 8), "2", "plates in a sample; with 4, the scored interval has neighbours on both sides"),
    ("--samples", integer(1, 1_000_000), "8", "the most samples to take from a clip"),
    ("--shrink", integer(1, 16), "1", "divide the clips' width and height by this"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clips", nargs="+", metavar="CLIP", help="movies, folders, or sequences such as clip.####.png")
    parser.add_argument("--output", metavar="FOLDER", help="a new or empty folder for JSON, a plot and error pictures")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--all-times", action="store_true", help="also score frames within the next long exposure")
    parser.add_argument("--ablations", action="store_true", help="also score the papers' ablations")
    add_options(parser, "protocol", _OPTIONS)
    add_simulation(parser)
    add_settings(parser, only=(ENGINE, "colorspace"))


def run(args: argparse.Namespace) -> None:
    settings = settings_from(args)
    from twinshutter.evaluation.ablations import ablations
    from twinshutter.evaluation.methods import METHODS
    from twinshutter.evaluation.protocol import Protocol
    from twinshutter.evaluation.run import evaluate

    protocol = Protocol(simulation=simulation_from(args), all_times=args.all_times, **options_from(args, "protocol"))
    others = ablations(protocol.simulation.sensor.records_motion, protocol.plates >= 4) if args.ablations else {}
    with showing_progress(args.progress) as show:
        report = evaluate(
            args.clips, protocol, settings, folder=args.output, methods={**METHODS, **others}, progress=show
        )
    print(report.to_json() if args.json else report.to_table(), end="")
