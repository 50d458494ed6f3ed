"""Showing a job's progress and its failure, to a person on standard error or to a program on standard output."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from twinshutter.errors import TwinshutterError

if TYPE_CHECKING:
    from twinshutter.render.job import Progress

# The line for a percentage, and that for a failure's message and exit code.
_FARM_LINES = {
    "openjd": ("openjd_progress: {}", "openjd_fail: {0}"),
    "deadline": ("Progress: {}%", "ERROR: {0}"),
    "tractor": ("TR_PROGRESS {}%", "ERROR: {0}\nTR_EXIT_STATUS {1}"),
}
_STYLES = ("auto", "bar", "plain", "none", "json", *_FARM_LINES)


def add_progress(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--progress", choices=_STYLES, default="auto", help="auto shows a bar on a terminal")


@contextmanager
def showing_progress(style: str) -> Iterator["Callable[[Progress], object]"]:
    """Yields the callback for `Job.run`. auto is a bar on a terminal, and nothing elsewhere."""
    if style == "bar" or (style == "auto" and sys.stderr.isatty()):
        from rich import console, progress

        columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
        with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=None)
            yield lambda report: bar.update(task, completed=report.done, total=report.total)
    else:
        yield lambda report: _print_line(style, report)


def report_event(style: str, text: str, **event: object) -> None:
    print(json.dumps(event) if style == "json" else text, flush=True)


def report_failure(style: str, error: TwinshutterError) -> None:
    message = " ".join(str(error).splitlines())
    if style == "json":
        report_event(style, "", event="error", message=message, exit_code=error.exit_code)
    elif style in _FARM_LINES:
        print(_FARM_LINES[style][1].format(message, error.exit_code), flush=True)


def _print_line(style: str, report: "Progress") -> None:
    percent = 100 * report.done // report.total
    if style == "plain":
        print(f"Progress: {percent}% {report.path}", file=sys.stderr, flush=True)
    elif style == "json":
        report_event(style, "", event="frame", **vars(report) | {"path": str(report.path)})
    elif style in _FARM_LINES:
        print(_FARM_LINES[style][0].format(percent), flush=True)
