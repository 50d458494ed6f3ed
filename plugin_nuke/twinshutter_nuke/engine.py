"""Runs the engine's commands in a process of their own."""

from __future__ import annotations

import json
import os
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from twinshutter_nuke.knobs import NodeError
from twinshutter_nuke.table import FOLDER, WITHHELD_VARIABLES

_POLL = 0.1  # seconds between looks at the cancel button
_REMEDY = "Run `twinshutter doctor`."


class CancelledError(NodeError):
    pass


def run(
    arguments: list[str],
    given: object = None,
    on_event: Callable[[dict[str, Any]], None] = lambda event: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> None:
    """`arguments` start with a module. It gets `given` as JSON, and prints events as JSON."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(WITHHELD_VARIABLES)}
    try:
        python = os.environ.get("TWINSHUTTER_PYTHON") or os.fsdecode((FOLDER / "engine.txt").read_bytes()).strip()
        process = subprocess.Popen(
            [python, "-P", "-m", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise NodeError(f"Twinshutter's engine cannot be started: {error}. {_REMEDY}") from error
    failures: list[str] = []
    listener = threading.Thread(target=_converse, args=(process, given, on_event, failures), daemon=True)
    listener.start()
    while listener.is_alive():
        listener.join(_POLL)
        if cancelled():
            process.terminate()
    if process.wait() and cancelled():
        raise CancelledError("Cancelled. Bake again to go on from the frames that are written.")
    if process.returncode:
        raise NodeError(
            failures[0] if failures else f"Twinshutter's engine ended with code {process.returncode}. {_REMEDY}"
        )


def _converse(
    process: subprocess.Popen[bytes], given: object, on_event: Callable[[dict[str, Any]], None], failures: list[str]
) -> None:
    assert process.stdin and process.stdout  # noqa: PT018
    with suppress(BrokenPipeError), process.stdin:
        process.stdin.write(json.dumps(given).encode())
    with process.stdout:
        for event in (json.loads(line) for line in process.stdout if line.startswith(b"{")):
            if event["event"] == "error":
                failures.append(event["message"])
            on_event(event)
