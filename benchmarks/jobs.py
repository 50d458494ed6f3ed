"""Times whole `twinshutter retime` processes, and measures their peak memory. Linux and macOS."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SIZES = {"540p": (540, 960), "1080p": (1080, 1920), "4K": (2160, 3840)}
_BYTES_IN_A_UNIT = 1 if sys.platform == "darwin" else 1024  # of ru_maxrss


def make_take(folder: Path, size: str, count: int, kind: str) -> None:
    # Imported here, in a process of its own, because a child's peak memory starts from its parent's.
    from plates import write_plates

    write_plates(folder, SIZES[size], count, kind)


def run(folder: Path, flags: list[str]) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    files = [str(folder / "plate.####.exr"), str(folder / "out" / "out.####.exr")]
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "twinshutter", "retime", *files, *flags], stdout=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The job with {flags} failed.")
    return time.perf_counter() - started, usage.ru_maxrss * _BYTES_IN_A_UNIT / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `twinshutter retime`.")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--qualities", nargs="+", default=["draft", "normal", "best"])
    parser.add_argument("--kind", choices=("dual", "plain", "layers"), default="dual")
    parser.add_argument("--plates", type=int, default=9)
    parser.add_argument("--runs", type=int, default=3)
    args, others = parser.parse_known_args()
    flags = ["--speed", "0.25", "--plate-shutter", "120", "--compression", "none", "--progress", "none", *others]
    print("| size | quality | seconds | peak MB |\n| --- | --- | --- | --- |")
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            with ProcessPoolExecutor(1) as helper:
                helper.submit(make_take, Path(folder), size, args.plates, args.kind).result()
            for quality in args.qualities:
                results = [run(Path(folder), [*flags, "--quality", quality]) for _ in range(args.runs)]
                seconds, megabytes = zip(*results, strict=True)
                print(f"| {size} | {quality} | {statistics.median(seconds):.1f} | {max(megabytes):.0f} |", flush=True)


if __name__ == "__main__":
    main()
