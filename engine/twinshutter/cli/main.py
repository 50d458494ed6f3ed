"""The `twinshutter` command: parsing, signals, and errors as one line and an exit code."""

import argparse
import logging
import os
import re
import signal
import sys
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

from twinshutter.cli import demo, doctor, evaluate, farm, inspect, install, retime, simulate, train, verify
from twinshutter.cli.progress import report_failure
from twinshutter.errors import CancelledError, TwinshutterError, UsageError, explained
from twinshutter.machine import prepare_process
from twinshutter.version import __version__

# Each has add_arguments(parser) and run(args), and imports nothing heavy until it runs.
COMMANDS = {
    "retime": retime,
    "inspect": inspect,
    "verify": verify,
    "farm": farm,
    "install": install,
    "doctor": doctor,
    "simulate": simulate,
    "evaluate": evaluate,
    "train": train,
    "demo": demo,
}

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(f"warning: {record.getMessage()}")


def main(arguments: Sequence[str] | None = None) -> int:
    prepare_process()
    for number in _SIGNALS:
        signal.signal(number, _cancel)
    try:
        return run(sys.argv[1:] if arguments is None else arguments)
    finally:
        for number in _SIGNALS:  # farms may signal twice, and the writers are finishing their files
            signal.signal(number, signal.SIG_IGN)


def run(arguments: Sequence[str]) -> int:
    """Runs one command line, and returns its exit code."""
    log, handler = logging.getLogger("twinshutter"), _Warnings(logging.WARNING)
    log.addHandler(handler)
    style = "none"
    try:
        args = _parser().parse_args(_attach_negative_values(arguments))
        style = getattr(args, "progress", style)
        COMMANDS[args.command].run(args)
    except Exception as error:
        failure = explained(error)
        if type(failure) is TwinshutterError and os.environ.get("TWINSHUTTER_DEBUG"):
            raise
        _say(str(failure))
        report_failure(style, failure)
        return failure.exit_code
    finally:
        log.removeHandler(handler)
    return 0


def _parser() -> argparse.ArgumentParser:
    # Abbreviated flags would break scripts whenever a new flag shares their start.
    parser = _Parser("twinshutter", description="Retimes footage to scene-linear HDR frames.", allow_abbrev=False)
    parser.add_argument(
        "--version", action="version", version=f"%(prog)s {__version__}", help="show the version and exit"
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        module.add_arguments(commands.add_parser(name, help=summary, description=summary, allow_abbrev=False))
    return parser


def _attach_negative_values(arguments: Sequence[str]) -> list[str]:
    """argparse would take the value in `--speed -150%` or `--frames -5-0` for a flag."""
    result: list[str] = []
    for argument in arguments:
        if result and re.fullmatch(r"--[a-z-]+", result[-1]) and re.match(r"-\.?\d", argument):
            result[-1] += f"={argument}"
        else:
            result.append(argument)
    return result


def _cancel(number: int, frame: FrameType | None) -> None:
    if not isinstance(sys.exception(), CancelledError):  # a second signal must not interrupt the clean-up
        raise CancelledError(f"Cancelled by {signal.Signals(number).name}. The frames written so far are whole.")


def _say(message: str) -> None:
    print("twinshutter:", " ".join(message.splitlines()), file=sys.stderr, flush=True)
