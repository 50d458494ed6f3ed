"""Errors that a user can act on. A message is one line that names the file, the cause and the way out."""

from typing import ClassVar


class TwinshutterError(Exception):
    """Base of every error that Twinshutter raises on purpose."""

    exit_code: ClassVar[int] = 1


class UsageError(TwinshutterError):
    """A setting is unknown, out of range, or at odds with another."""

    exit_code = 2


class InputError(TwinshutterError):
    """A source is missing, damaged, or not what the settings say it is."""

    exit_code = 3


class OutputError(TwinshutterError):
    """A result cannot be written, or the machine is out of resources."""

    exit_code = 4


class CancelledError(TwinshutterError):
    """The caller or a signal stopped the job."""

    exit_code = 5


def unreadable(path: object, error: OSError) -> InputError:
    return InputError(f"{path} cannot be read: {error.strerror}.")


def explained(error: Exception) -> TwinshutterError:
    """Any error as one of ours."""
    if isinstance(error, TwinshutterError):
        return error
    if isinstance(error, MemoryError):
        return OutputError("Out of memory. Free some, or pass --memory or fewer --threads.")
    if isinstance(error, OSError):
        return OutputError(str(error))
    return TwinshutterError(
        f"Internal error: {error!r}. Please report it, with the traceback that TWINSHUTTER_DEBUG=1 prints."
    )
