"""Serves each of the plug-in's requests on a thread of its own, until the channel closes."""

import mmap
import os
import queue
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import BinaryIO, TypeAlias

from twinshutter.errors import CancelledError, explained
from twinshutter.hosts.parameters import in_host_words
from twinshutter.hosts.protocol import PROTOCOL, ProtocolError, encoded, read_message, unpacked

Fields: TypeAlias = Sequence[str | bytes]

_PULSE = 0.25  # seconds between signs of life
_LEAST_WORK = 2e-4  # seconds of processor time within a pulse


class Conversation:
    def __init__(self, server: "Server", number: int) -> None:
        self._server, self._number = server, number
        self.answers: queue.SimpleQueue[list[bytes] | None] = queue.SimpleQueue()
        self.ended = threading.Event()

    def tell(self, *fields: str | bytes) -> None:
        self._server.send(self._number, fields)

    def ask(self, *question: str | bytes) -> list[bytes]:
        self.tell(*question)
        if self.ended.is_set() or (answer := self.answers.get()) is None:
            raise CancelledError("The host gave up the request.")
        return answer

    def block(self, place: bytes) -> mmap.mmap:
        offset, size = map(int, unpacked(place, 2))
        return self._server.block(offset, size)


class Server:
    def __init__(
        self, incoming: BinaryIO, outgoing: BinaryIO, memory: int, act: Callable[[Conversation, list[bytes]], Fields]
    ) -> None:
        """`memory` is the descriptor of the shared file."""
        self._incoming, self._outgoing, self._memory, self._act = incoming, outgoing, memory, act
        self._conversations: dict[int, Conversation] = {}
        self._blocks: dict[tuple[int, int], mmap.mmap] = {}
        self._sending = threading.Lock()

    def run(self) -> None:
        self.send(0, ["hello", PROTOCOL])
        threading.Thread(target=self._pulse, daemon=True).start()
        with suppress(EOFError, OSError, ProtocolError):
            while True:
                number, (verb, *fields) = read_message(self._incoming.read)
                self._deliver(number, verb, fields)

    def send(self, number: int, fields: Fields) -> None:
        with self._sending, suppress(OSError):  # the reader meets the same end
            self._outgoing.write(encoded(number, fields))
            self._outgoing.flush()

    def block(self, offset: int, size: int) -> mmap.mmap:
        if (offset, size) not in self._blocks:
            self._blocks[offset, size] = mmap.mmap(self._memory, size, offset=offset)
        return self._blocks[offset, size]

    def _deliver(self, number: int, verb: bytes, fields: list[bytes]) -> None:
        if verb == b"request":
            self._conversations[number] = opened = Conversation(self, number)
            threading.Thread(target=self._serve, args=(opened, fields), daemon=True).start()
        elif verb == b"answer" and number in self._conversations:
            self._conversations[number].answers.put(fields)
        elif verb == b"end" and (ended := self._conversations.pop(number, None)):
            ended.ended.set()
            ended.answers.put(None)

    def _serve(self, conversation: Conversation, fields: list[bytes]) -> None:
        try:
            conversation.tell("done", *self._act(conversation, fields))
        except Exception as error:
            if os.environ.get("TWINSHUTTER_DEBUG"):
                traceback.print_exc()
            conversation.tell("error", in_host_words(str(explained(error))))

    def _pulse(self) -> None:
        """Only work counts, so that a deadlock or a dead file server shows as a hang."""
        before = 0.0
        while True:
            time.sleep(_PULSE)
            worked = time.process_time() - time.thread_time()
            if self._conversations and worked - before > _LEAST_WORK:
                self.send(0, ["alive"])
            before = worked
