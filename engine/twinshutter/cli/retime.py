"""Retime footage to a scene-linear EXR sequence."""

import argparse

from twinshutter.cli.flags import add_input, add_settings, settings_from
from twinshutter.cli.progress import STYLES, showing_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument("output", metavar="OUTPUT", help="out.####.exr; its folder is made if need be")
    parser.add_argument("--progress", choices=STYLES, default="auto", help="auto shows a bar on a terminal")
    add_settings(parser)


def run(args: argparse.Namespace) -> None:
    settings = settings_from(args)
    from twinshutter import Job, Retimer

    job = Job(Retimer(args.input, settings), args.output)
    count = len(job.frames)
    with showing_progress(args.progress, count) as show:
        job.run(show)
    print(f"Wrote {count} frame{'s' * (count != 1)} to {job.pattern}")
