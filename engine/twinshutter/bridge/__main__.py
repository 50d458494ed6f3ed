"""python -m twinshutter.bridge READ WRITE MEMORY, with three handles that the plug-in passes on."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from twinshutter.bridge.server import Conversation, Fields, Server
from twinshutter.machine import prepare_process


def _act(conversation: Conversation, fields: list[bytes]) -> Fields:
    from twinshutter.bridge.actions import act  # only once the pulse runs, since a file server can make this slow

    return act(conversation, fields)


def _descriptors(handles: list[int]) -> list[int]:
    if sys.platform == "win32":
        import msvcrt

        return [msvcrt.open_osfhandle(handle, 0) for handle in handles]
    for entry in list(Path("/dev/fd").iterdir()):  # the host's own, such as a licence's socket
        if int(entry.name) > max(handles):
            with suppress(OSError):
                os.close(int(entry.name))
    return handles


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C in a terminal is for the host
    prepare_process()
    incoming, outgoing, memory = _descriptors(list(map(int, sys.argv[1:])))
    Server(os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb", closefd=False), memory, _act).run()
    os._exit(0)  # without waiting for renders that nobody will see


main()
