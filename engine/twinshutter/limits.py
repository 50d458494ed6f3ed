"""How large an input may be. Each limit is checked before anything of that size is allocated."""

from twinshutter.errors import InputError

LONGEST_SIDE = 32_768  # pixels
MOST_PIXELS = 16_384**2
MOST_CHANNELS = 1024
MOST_FRAMES = 1_000_000  # of a source, from its first to its last, and of a job
MOST_KEYS = 1_000_000
MOST_TEXT_BYTES = 64 << 20  # of a curve or a job file


def require_size(name: object, width: int, height: int, channels: int) -> None:
    if max(width, height) > LONGEST_SIDE or width * height > MOST_PIXELS:
        raise InputError(
            f"{name} covers {width}x{height} pixels, and the limit is 16384x16384, or as many with a side of up to "
            f"{LONGEST_SIDE}. Crop it."
        )
    if channels > MOST_CHANNELS:
        raise InputError(f"{name} has {channels} channels, and the limit is {MOST_CHANNELS}. Split its layers.")
