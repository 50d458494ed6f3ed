"""Describe a job file to a render farm, and submit it."""

import argparse
import shlex
from pathlib import Path

from twinshutter.cli.flags import add_settings, given_settings
from twinshutter.cli.jobs import add_remap
from twinshutter.errors import UsageError
from twinshutter.render.setting import integer

_FARMS = "openjd", "opencue", "deadline"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB", type=Path, help="from twinshutter retime --save-job")
    parser.add_argument("--to", choices=_FARMS, required=True, type=str.lower, help="the kind of farm")
    parser.add_argument("--submit", action="store_true", help="also hand it to that farm's client")
    parser.add_argument(
        "--folder", type=Path, help="for the farm's files, where workers can read; by default beside JOB"
    )
    parser.add_argument("--name", help="of the job on the farm; by default that of JOB")
    parser.add_argument(
        "--chunk-size", type=integer(1, 10**6).read, default=20, help="about this many frames in a task"
    )
    parser.add_argument("--command", dest="worker", default="twinshutter", help="how a worker starts twinshutter")
    parser.add_argument("--show", help="OpenCue's show, if not that of $SHOW")
    parser.add_argument("--shot", help="OpenCue's shot, if not that of $SHOT")
    add_remap(parser)
    add_settings(parser, only=("frames", "threads", "overwrite"))


def run(args: argparse.Namespace) -> None:
    from importlib import import_module

    from twinshutter.farm.submission import Submission

    try:
        command = shlex.split(args.worker)
    except ValueError as error:
        raise UsageError(f"--command is not valid: {error}.") from error
    if not command:
        raise UsageError("--command is empty. Leave it out.")
    folder = args.folder or args.job.with_name(f"{args.job.stem}-{args.to}")
    options = {"command": command, "remap": dict(args.remap), "show": args.show, "shot": args.shot}
    submission = Submission.of(args.job, folder, args.name, args.chunk_size, given_settings(args), **options)
    farm = import_module(f"twinshutter.farm.{args.to}")
    for path in farm.write(submission):
        print(f"Wrote {path}")
    if args.submit:
        print(farm.submit(submission))
