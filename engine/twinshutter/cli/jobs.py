"""The arguments that name a job: footage and an output, or a job file."""

import argparse
from typing import TYPE_CHECKING

from twinshutter.cli.flags import add_settings, given_settings, settings_from
from twinshutter.cli.progress import add_progress
from twinshutter.errors import UsageError

if TYPE_CHECKING:
    from twinshutter import Job


def add_job(parser: argparse.ArgumentParser) -> None:
    kinds = "plate.####.exr (or %%04d, @@@@, $F4), a folder, a movie, or a job file"
    parser.add_argument("input", metavar="INPUT", help=kinds)
    # With nargs="?", a flag between the two would leave this one empty.
    parser.add_argument("output", metavar="[OUTPUT]", help="out.####.exr; a job file has its own").required = False
    add_remap(parser)
    add_progress(parser)
    add_settings(parser)


def add_remap(parser: argparse.ArgumentParser) -> None:
    where = "a folder in the job file, and where it is on the machine that renders; repeat it for others"
    parser.add_argument("--remap", nargs=2, action="append", default=[], metavar=("FROM", "TO"), help=where)


def job_from(args: argparse.Namespace, **overrides: str | bool) -> "Job":
    if args.output is None and not args.input.lower().endswith(".json"):
        raise UsageError("OUTPUT is missing. Name one such as out.####.exr, or give a .json job file alone.")
    if args.output is not None and args.remap:
        raise UsageError("--remap applies to a job file. Leave it out.")
    vars(args).update(overrides)
    settings = settings_from(args)
    from twinshutter import Job, Retimer

    if args.output is None:
        return Job.load(args.input, dict(args.remap), **given_settings(args))
    return Job(Retimer(args.input, settings), args.output)
