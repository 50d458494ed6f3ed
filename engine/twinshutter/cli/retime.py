"""Retime footage to a scene-linear EXR sequence."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from twinshutter.cli.jobs import add_job, job_from
from twinshutter.cli.progress import report_event, showing_progress
from twinshutter.timing.export import decimal
from twinshutter.timing.frame_list import format_frames

if TYPE_CHECKING:
    from twinshutter import Job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run", action="store_true", help="check the job and list each frame's source time, but render nothing"
    )
    parser.add_argument("--save-job", type=Path, metavar="PATH", help="write a .json job file, and render nothing")
    add_job(parser)


def run(args: argparse.Namespace) -> None:
    job = job_from(args)
    if args.dry_run or args.save_job:
        job.export_timing()
        if args.dry_run:
            _print_plan(job)
        else:
            job.save(args.save_job)
            report_event(args.progress, f"Saved {args.save_job}", event="saved", path=str(args.save_job))
        return
    with showing_progress(args.progress) as show:
        count = len(job.run(show))
    kept, device = len(job.frames) - count, job.retimer.device.description
    text = f"Wrote {count} frame{'s' * (count != 1)} to {job.pattern}" + f", and kept {kept}" * bool(kept)
    report_event(args.progress, f"Device: {device}\n{text}", event="done", written=count, kept=kept, device=device)


def _print_plan(job: "Job") -> None:
    print(f"{'frame':<8} {'source time':<16} source frames")
    for planned in job.plan():
        print(f"{planned.frame:<8} {decimal(planned.source_time, 6):<16} {format_frames(planned.source_frames)}")
