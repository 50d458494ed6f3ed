"""How time and memory grow with a job's length and size, in chunks, under a memory limit, and past the limits."""

import argparse
import shutil
import statistics
import tempfile
from pathlib import Path

from measuring import SIZES, TWINSHUTTER, heading, make_take, process, row

_FLAGS = "--speed", "0.25", "--compression", "none", "--plate-shutter", "120", "--device", "cpu"


def _job(take: Path, *flags: object) -> tuple[float, float]:
    shutil.rmtree(take.parent / "out", ignore_errors=True)
    return process(*TWINSHUTTER, "retime", take, take.parent / "out/out.####.exr", *_FLAGS, *flags)


def _compare(title: str, first: tuple[float, float], second: tuple[float, float]) -> None:
    ratios = "{:.2f}x, {:.2f}x".format(*(after / before for before, after in zip(first, second, strict=True)))
    row([title, *("{:.1f} s, {:.0f} MB".format(*result) for result in (first, second)), ratios])


def frames(folder: Path) -> None:
    take = make_take(folder / "in", SIZES["540p"], 201, "columns")
    _compare("80 and 800 frames, 540p", _job(take, "--frames", "1-80"), _job(take, "--frames", "1-800"))


def pixels(folder: Path) -> None:
    _compare(
        "1080p and 4K, 33 frames",
        *(_job(make_take(folder / size, SIZES[size], 9, "columns")) for size in ("1080p", "4K")),
    )


def chunks(folder: Path) -> None:
    take, job = make_take(folder / "in", SIZES["1080p"], 26, "columns"), folder / "job.json"
    whole = _job(take, "--frames", "1-100")
    _job(take, "--frames", "1-100", "--save-job", job)
    times, peaks = zip(*(process(*TWINSHUTTER, "retime", job, "--chunk", f"{n}/5") for n in range(1, 6)), strict=True)
    _compare("100 frames at 1080p, whole and in chunks of 20", whole, (sum(times), max(peaks)))


def tiles(folder: Path) -> None:
    for size, limit in ("4K", "1.5G"), ("8K", "4G"):
        result = _job(make_take(folder / size, SIZES[size], 4, "columns"), "--frames", "7", "--memory", limit)
        row([f"one {size} frame with --memory {limit}", "{:.1f} s, {:.0f} MB".format(*result), "", ""])


def limits(folder: Path) -> None:
    take = make_take(folder / "in", SIZES["540p"], 2, "plain")
    (folder / "keys.nk").write_text("{curve " + "1.5 " * 1_000_001 + "}")
    (folder / "rows.csv").write_text("".join(f"{frame},1.5\n" for frame in range(1_000_001)))
    cases = [(3, "--frame-curve", str(folder / name)) for name in ("keys.nk", "rows.csv")]
    cases += [(2, "--frames", "1-999999999"), (2, "--speed", "1e-7")]
    slowest = max(
        process(*TWINSHUTTER, "retime", take, folder / "o.#.exr", *flags, code=code) for code, *flags in cases
    )
    row(["the slowest refusal of a curve or a count past its limit", "{:.1f} s, {:.0f} MB".format(*slowest), "", ""])
    row(
        [
            "twinshutter --help",
            f"{statistics.median(process(*TWINSHUTTER, '--help')[0] for _ in range(9)):.2f} s",
            "",
            "",
        ]
    )


def main() -> None:
    parts = {part.__name__: part for part in (frames, pixels, chunks, tiles, limits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    heading("case", "first", "second", "ratios")
    for name in parser.parse_args().only:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
