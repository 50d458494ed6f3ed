"""Print the frames of a job that are missing, damaged or stale, as --frames takes them."""

import argparse

from twinshutter.cli.jobs import add_job, job_from
from twinshutter.cli.progress import report_event
from twinshutter.errors import InputError
from twinshutter.timing.frame_list import brief_frames, format_frames


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job(parser)


def run(args: argparse.Namespace) -> None:
    job = job_from(args, device="cpu", overwrite=True)  # it writes nothing, and needs no GPU
    faults = job.verify()
    kinds = {kind: [number for number in faults if faults[number] == kind] for kind in ("missing", "damaged", "stale")}
    if faults or args.progress == "json":
        report_event(args.progress, format_frames(faults), event="verified", frames=format_frames(faults), **kinds)
    if faults:
        found = "; ".join(f"{kind} {brief_frames(numbers)}" for kind, numbers in kinds.items() if numbers)
        raise InputError(f"{job.pattern} is not whole: {found}. Render it again with --resume.")
