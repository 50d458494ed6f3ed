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

from twinshutter.cli import demo, evaluate, inspect, retime, simulate, train
from twinshutter.errors import CancelledError, OutputError, TwinshutterError, UsageError

# Each has add_arguments(parser) and run(args), and imports nothing heavy until it runs.
COMMANDS = {
    "retime": retime,
    "inspect": inspect,
    "simulate": simulate,
    "evaluate": evaluate,
    "train": train,
    "demo": demo,
}

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print(parser.prog, version("twinshutter"))
        parser.exit()


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(f"warning: {record.getMessage()}")


def main(arguments: Sequence[str] | None = None) -> int:
    # numpy's BLAS would start a thread on every core, whatever --threads says, for a few small systems.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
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
    try:
        args = _parser().parse_args(_attach_negative_values(arguments))
        COMMANDS[args.command].run(args)
    except TwinshutterError as error:
        _say(str(error))
        return error.exit_code
    except MemoryError:
        _say("Out of memory. Free some, or pass fewer --threads.")
        return OutputError.exit_code
    except OSError as error:
        _say(str(error))
        return OutputError.exit_code
    except Exception as error:
        if os.environ.get("TWINSHUTTER_DEBUG"):
            raise
        _say(f"Internal error: {error!r}. Please report it, with the traceback that TWINSHUTTER_DEBUG=1 prints.")
        return TwinshutterError.exit_code
    finally:
        log.removeHandler(handler)
    return 0


def _parser() -> argparse.ArgumentParser:
    # Abbreviated flags would break scripts whenever a new flag shares their start.
    parser = _Parser("twinshutter", description="Retimes footage to scene-linear HDR frames.", allow_abbrev=False)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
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
