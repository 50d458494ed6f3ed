"""A header's metadata, to and from OpenImageIO's typed attributes."""

from collections.abc import Mapping

import OpenImageIO as oiio

# For values that were not read from a file: a bare pair of numbers does not say which of EXR's types it is.
_TYPES = {"FramesPerSecond": "rational", "captureRate": "rational", "smpte:TimeCode": "timecode"}


class _Typed(tuple[object, ...]):
    """Numbers that remember whether they were a box, a matrix, a vector or the like."""

    type: oiio.TypeDesc


def read_attributes(spec: oiio.ImageSpec) -> dict[str, object]:
    metadata: dict[str, object] = {}
    for attribute in spec.extra_attribs:
        value = attribute.value
        if isinstance(value, tuple):
            value = _Typed(value)
            value.type = oiio.TypeDesc(attribute.type)
        # Unset DPX fields hold arbitrary bytes, which are not text.
        if not isinstance(value, str) or not any("\udc80" <= letter <= "\udcff" for letter in value):
            metadata[attribute.name] = value
    return metadata


def write_attributes(spec: oiio.ImageSpec, metadata: Mapping[str, object]) -> None:
    for name, value in metadata.items():
        if isinstance(value, _Typed):
            spec.attribute(name, value.type, tuple(value))
        elif isinstance(value, str | int | float):
            spec.attribute(name, value)
        elif isinstance(value, tuple) and value:
            element = {str: "string", int: "int"}.get(type(value[0]), "float")
            spec.attribute(name, oiio.TypeDesc(_TYPES.get(name, f"{element}[{len(value)}]")), value)
