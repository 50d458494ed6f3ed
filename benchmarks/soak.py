"""Renders a long job on two workers that are killed at random, and compares every frame with a single run's."""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from measuring import TWINSHUTTER, make_take, process
from twinshutter import Job
from twinshutter.io.checksum import is_intact
from twinshutter.io.image import read_image

_CHUNKS = 10


def _work(job: Path, kills: int, seed: int) -> int:
    """Both workers take every chunk, so they also meet on single frames. Returns how often it killed one."""
    rng, killed = random.Random(seed), 0
    for chunk in range(1, _CHUNKS + 1):
        command = [*TWINSHUTTER, "retime", str(job), "--chunk", f"{chunk}/{_CHUNKS}", "--resume", "--progress", "json"]
        while True:
            with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as worker:
                assert worker.stdout
                if killed < kills * (chunk + 2) / _CHUNKS and killed < kills and b"frame" in worker.stdout.readline():
                    time.sleep(rng.uniform(0, 0.1))
                    worker.kill()
                worker.communicate()
            if worker.returncode == 0:
                break
            if worker.returncode > 0:
                sys.exit(f"A worker failed with code {worker.returncode}.")
            killed += 1
            if broken := [path for path in job.parent.glob("out/out.*.exr") if not is_intact(path)]:
                sys.exit(f"A kill left a part of {broken[0]}.")
    return killed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=50)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        take = make_take(folder / "in", (108, 192), args.frames // 4 + 1, "columns")
        flags = "--speed", "0.25", "--frames", f"1-{args.frames}"
        process(*TWINSHUTTER, "retime", take, folder / "single/out.####.exr", *flags)
        process(*TWINSHUTTER, "retime", take, folder / "out/out.####.exr", *flags, "--save-job", folder / "job.json")
        with ThreadPoolExecutor(2) as pool:
            kills = sum(pool.map(_work, [folder / "job.json"] * 2, (args.kills // 2, -(-args.kills // 2)), (1, 2)))
        paths = sorted((folder / "single").iterdir())
        wrong = [
            path.name
            for path in paths
            if not np.array_equal(read_image(path).codes, read_image(folder / "out" / path.name).codes)
        ]
        faults = Job.load(folder / "job.json").verify()
    print(
        f"{len(paths)} frames, {kills} kills: {len(wrong)} differ from the single run, and {len(faults)} fail verify."
    )
    sys.exit(bool(wrong or faults or kills < args.kills))


if __name__ == "__main__":
    main()
