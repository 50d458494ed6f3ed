"""Reading facts from a header's metadata. Writers leave junk in unset fields, so each is checked for sense."""

from fractions import Fraction

from twinshutter.frame import Header
from twinshutter.timing.rates import standard_rate
from twinshutter.timing.timecode import Timecode

TIMECODE = "smpte:TimeCode"  # packed, with its user bits
TIMECODE_TEXT = "timecode"  # as a movie gives it
_RATE_KEYS = ("FramesPerSecond", "captureRate", "dpx:FrameRate")
_FASTEST_RATE = 1e6  # frames a second


def frame_rate(header: Header) -> Fraction | None:
    rates = (_number(header, key, 1, _FASTEST_RATE) for key in _RATE_KEYS)
    return next((standard_rate(rate.limit_denominator(10_000)) for rate in rates if rate), None)


def shutter_angle(header: Header, rate: Fraction | None) -> float | None:
    """The exposure in degrees. `rate` stands in where the header does not give the rate of capture."""
    rate = _number(header, "captureRate", 1, _FASTEST_RATE) or rate
    seconds = _number(header, "ExposureTime", 1 / _FASTEST_RATE, 1)
    if rate and seconds and 1 <= (angle := round(float(360 * rate * seconds), 3)) <= 360:
        return angle
    stated = _number(header, "dpx:ShutterAngle", 1, 360)
    return float(stated) if stated else None


def timecode(header: Header, rate: Fraction) -> Timecode | None:
    match header.metadata.get(TIMECODE) or header.metadata.get(TIMECODE_TEXT):
        case (int(packed), _):
            return Timecode.unpack(packed, rate)
        case str(text):
            return Timecode.parse(text, rate)
    return None


def largest_code(header: Header) -> int | None:
    """The top of an integer file's range, such as 1023 at 10 bits; None for a float file."""
    container = {"uint8": 8, "uint16": 16}.get(header.channels[0].type)
    if container is None:
        return None
    return (1 << int(_number(header, "oiio:BitsPerSample", 1, container) or container)) - 1


def _number(header: Header, key: str, lowest: float, highest: float) -> Fraction | None:
    match header.metadata.get(key):
        case (int(numerator), int(denominator)) if denominator and lowest <= numerator / denominator <= highest:
            return Fraction(numerator, denominator)
        case int(value) | float(value) if lowest <= value <= highest:
            return Fraction(value)
    return None
