"""Showing a job's progress on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from twinshutter.render.job import Progress

STYLES = ("auto", "bar", "plain", "none")


@contextmanager
def showing_progress(style: str, total: int) -> Iterator["Callable[[Progress], object] | None"]:
    """Yields the callback for `Job.run`. auto is a bar on a terminal, and nothing elsewhere."""
    if style == "bar" or (style == "auto" and sys.stderr.isatty()):
        from rich import console, progress

        columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn())
        with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=total)
            yield lambda report: bar.update(task, completed=report.done)
    else:
        yield _print_line if style == "plain" else None


def _print_line(report: "Progress") -> None:
    print(f"Progress: {100 * report.done // report.total}% {report.path}", file=sys.stderr, flush=True)
