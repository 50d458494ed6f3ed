"""Times a further frame of an analysed interval, through the API and through the OpenFX plug-in.

With --device, this is also the measurement for a GPU.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import numpy as np

from hosting import PROFILES, Host, Node, build_host
from measuring import SIZES, heading, make_take, row, seconds
from twinshutter import Retimer, Settings
from twinshutter.io.image import read_image

_SPEED, _FRAMES = 0.02, range(253, 300, 2)  # between source frames 6 and 7


def _through_api(source: Path | list[np.ndarray], settings: Settings) -> float:
    retimer = Retimer(source, settings)
    return 1000 * statistics.median(seconds(lambda n=n: retimer.frame(n)) for n in _FRAMES)  # type: ignore[misc]


def _through_host(node: Node) -> float:
    """All of the host's actions for a frame."""
    return 1000 * statistics.median(float(node.render(n, pixels=False).texts["seconds"][0]) for n in _FRAMES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["1080p"])
    parser.add_argument("--device", default="auto")
    parser.add_argument("--renders", type=int, default=0, help="also scrub so often, and watch the memory")
    args = parser.parse_args()
    heading("size", "plate", "quality", "API, RGB", "API, RGBA", "plug-in", "plug-in before Analyse")
    with tempfile.TemporaryDirectory() as scratch:
        program = build_host(Path(scratch), "-O2")
        for size, kind in ((size, kind) for size in args.sizes for kind in ("columns", "plain")):
            take = make_take(Path(scratch, size, kind), SIZES[size], 12, kind)
            frames = [
                np.pad(read_image(p).codes, ((0, 0), (0, 0), (0, 1)), constant_values=1) for p in sorted(take.iterdir())
            ]
            with Host(program, PROFILES["nuke"]) as host:
                node = host.new_node().connect(frames).set(speed_curve=_SPEED, device=args.device)
                for quality in "draft", "normal":
                    settings = Settings(
                        speed=_SPEED,
                        quality=quality,
                        device=None if quality == "draft" and args.device in ("cuda", "mps") else args.device,
                    )
                    node.set(quality=quality, device=settings.device, calibration="")
                    own, before = [_through_api(source, settings) for source in (take, frames)], _through_host(node)
                    node.press("analyse")
                    row([size, kind, quality, *(f"{ms:.0f} ms" for ms in (*own, _through_host(node), before))])
                if args.renders and kind == "plain":
                    _watch_memory(node, args.renders)


def _watch_memory(node: Node, count: int) -> None:
    import psutil

    rng, processes, sizes = np.random.default_rng(0), [psutil.Process(node.host.process.pid), *node.host.engines], []
    for index in range(1, count + 1):
        assert not node.render(int(rng.integers(1, 550)), pixels=False).texts["message"]
        if index % (count // 5) == 0:
            sizes.append("/".join(f"{process.memory_info().rss / 1e6:.0f}" for process in processes))
    print(f"\nMB of the host and the engine, after each fifth of {count} renders at random: {', '.join(sizes)}")


if __name__ == "__main__":
    main()
