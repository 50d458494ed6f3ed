"""Times what layers and the output shutter add to a job, through the Python API and without file I/O."""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from jobs import SIZES
from plates import write_plates
from twinshutter import Retimer, Settings

_CASES = ("plain", 0), ("layers", 0), ("plain", 180)  # the kind of plates, and the shutter in degrees


def seconds(folder: Path, settings: Settings) -> float:
    retimer = Retimer(folder, settings)
    plates = retimer.take.plates
    plates.read = cache(plates.read)  # type: ignore[method-assign]
    for number in retimer.source_frames:
        plates.read(number)
    retimer.frame(1)  # loads the networks
    started = time.perf_counter()
    with ThreadPoolExecutor(min(retimer.threads, 4)) as pool:
        list(pool.map(lambda number: retimer.frame(number).header, retimer.timing.frames))
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, default="1080p")
    parser.add_argument("--quality", default="normal")
    parser.add_argument("--speed", default="0.25")
    args = parser.parse_args()
    print("| plates | shutter | seconds | times the first |\n| --- | --- | --- | --- |")
    times = []
    for kind, shutter in _CASES:
        with tempfile.TemporaryDirectory() as folder:
            write_plates(Path(folder), SIZES[args.size], 9, kind)
            settings = Settings(speed=args.speed, shutter=shutter, quality=args.quality)
            times.append(min(seconds(Path(folder), settings) for _ in range(2)))
        print(f"| {kind} | {shutter} | {times[-1]:.1f} | {times[-1] / times[0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
