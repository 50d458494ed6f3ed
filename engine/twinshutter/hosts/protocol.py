"""What the plug-in and the engine send each other.

A message is its size and the number of its conversation, and then fields that each start with their own size. Sizes
have 32 bits. The first field is a verb; the others are UTF-8 or doubles, in the machine's byte order.

The engine first says `hello` and PROTOCOL, and later `alive` while it works. The plug-in opens a conversation with
`request`: an action, the time and render scale, and each parameter's name and value. The engine asks what
it needs, and gets an `answer` to each question:

    clip NAME               its first and last frame and its pixel aspect; nothing if it is unconnected
    regions NAME TIMES      a region of definition for each
    sample NAME RUN         a parameter's values, for a first time, a step and a count
    fetch NAME TIME         an image's bounds, channel count, type and digest; nothing if there is none
    copy                    that image's offset and size in shared memory, which the engine then must `release`
    output                  the render window, channel count, type and region of definition, and where to put the pixels

It finishes with `done` and the results, or `error` and a text. The plug-in's `end` closes a conversation at any time.
"""

import struct
from collections.abc import Callable, Iterable

PROTOCOL = "1"
LONGEST_MESSAGE = 64 << 20  # bytes

_ENVELOPE, _SIZE = struct.Struct("=II"), struct.Struct("=I")


class ProtocolError(Exception):
    pass


def packed(numbers: Iterable[float]) -> bytes:
    values = list(numbers)
    return struct.pack(f"={len(values)}d", *values)


def unpacked(field: bytes, count: int | None = None) -> tuple[float, ...]:
    if len(field) % 8 or count not in (None, len(field) // 8):
        raise ProtocolError("a field holds the wrong count of numbers")
    return struct.unpack(f"={len(field) // 8}d", field)


def text_of(field: bytes) -> str:
    return field.decode(errors="surrogateescape")


def encoded(conversation: int, fields: Iterable[str | bytes]) -> bytes:
    parts = (field.encode(errors="surrogateescape") if isinstance(field, str) else field for field in fields)
    body = b"".join(_SIZE.pack(len(part)) + part for part in parts)
    return _ENVELOPE.pack(len(body), conversation) + body


def read_message(read: Callable[[int], bytes]) -> tuple[int, list[bytes]]:
    """Its conversation and its fields. `read` gives fewer bytes only at the end, which raises EOFError."""
    if len(envelope := read(_ENVELOPE.size)) < _ENVELOPE.size:
        raise EOFError
    size, conversation = _ENVELOPE.unpack(envelope)
    if not 0 < size <= LONGEST_MESSAGE:
        raise ProtocolError("a message is empty or too long")
    if len(body := read(size)) < size:
        raise EOFError
    fields, end = [], 0
    while end < size:
        start = end + _SIZE.size
        if start > size or (end := start + _SIZE.unpack_from(body, end)[0]) > size:
            raise ProtocolError("a field runs past the end of its message")
        fields.append(body[start:end])
    return conversation, fields
