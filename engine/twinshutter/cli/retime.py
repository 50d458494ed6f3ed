"""Retime footage to a scene-linear EXR sequence."""

import argparse
from typing import TYPE_CHECKING

from twinshutter.cli.flags import add_input, add_settings, settings_from
from twinshutter.cli.progress import STYLES, showing_progress
from twinshutter.timing.export import decimal
from twinshutter.timing.frame_list import format_frames

if TYPE_CHECKING:
    from twinshutter import Job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser)
    parser.add_argument("output", metavar="OUTPUT", help="out.####.exr; its folder is made if need be")
    parser.add_argument("--progress", choices=STYLES, default="auto", help="auto shows a bar on a terminal")
    parser.add_argument(
        "--dry-run", action="store_true", help="check the job and list each frame's source time, but render nothing"
    )
    add_settings(parser)


def run(args: argparse.Namespace) -> None:
    settings = settings_from(args)
    from twinshutter import Job, Retimer

    job = Job(Retimer(args.input, settings), args.output)
    if args.dry_run:
        job.export_timing()
        _print_plan(job)
        return
    count = len(job.frames)
    with showing_progress(args.progress, count) as show:
        job.run(show)
    print(f"Wrote {count} frame{'s' * (count != 1)} to {job.pattern}")


def _print_plan(job: "Job") -> None:
    print(f"{'frame':<8} {'source time':<16} source frames")
    for planned in job.plan():
        print(f"{planned.frame:<8} {decimal(planned.source_time, 6):<16} {format_frames(planned.source_frames)}")
