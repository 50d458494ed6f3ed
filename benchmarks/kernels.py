"""Times warp and splat against torch, and each kernel of a 1080p retime against the memory's bandwidth."""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from measuring import SIZES, heading, make_take, row, seconds
from twinshutter import Retimer, Settings, backends
from twinshutter.backends.backend import Argument, Backend
from twinshutter.backends.launching import CPU
from twinshutter.backends.opencl_source import program
from twinshutter.machine import prepare_process
from twinshutter.motion.blocks import warp
from twinshutter.motion.splat import splat

_SIZE = SIZES["1080p"]


def _best(work: Callable[[], object]) -> float:
    return 1000 * min(seconds(work) for _ in range(15))


def _against_torch() -> None:
    y, x = np.indices(_SIZE, np.float32)
    flow = np.stack([9.3 * np.sin(y / 90) + 4 * np.cos(x / 70), 7.1 * np.cos(x / 110)], dtype=np.float32)
    planes, priority = np.random.default_rng(0).random((3, *_SIZE), np.float32), np.ones(_SIZE, np.float32)
    moves, grid, last = (
        torch.from_numpy(flow),
        torch.from_numpy(np.stack([x, y])),
        torch.tensor(_SIZE[::-1])[:, None, None] - 1,
    )

    def torch_warp() -> torch.Tensor:
        places = ((grid + moves) * (2 / last) - 1).permute(1, 2, 0)[None]
        return torch.nn.functional.grid_sample(torch.from_numpy(planes)[None], places, "bilinear", "border", True)[0]

    def torch_splat() -> torch.Tensor:
        weight = torch.from_numpy(priority)[None]
        values, sums = (
            torch.cat([weight, weight * moves, torch.ones_like(weight)]).flatten(1),
            torch.zeros(4, weight.numel()),
        )
        places = grid + moves
        for corner in (places.floor() + torch.tensor(step)[:, None, None] for step in ((0, 0), (1, 0), (0, 1), (1, 1))):
            area = ((1 - (places - corner).abs()) * (corner >= 0) * (corner <= last)).prod(0).flatten()
            held = corner.clamp(min=0).minimum(last).long()
            sums.index_add_(1, (held[1] * _SIZE[1] + held[0]).flatten(), values * area)
        return sums

    assert np.abs(warp(planes, flow) - torch_warp().numpy()).max() < 1e-2
    assert np.abs(splat(flow, priority)[..., 3].ravel() / 64**2 - torch_splat()[3].numpy()).max() < 0.05
    heading("1080p", "ours, 1 thread", "ours, 2 threads", "gain", "torch, 2 threads", "against torch")
    torch.set_num_threads(2)
    for name, ours, theirs in (
        ("warp", lambda: warp(planes, flow), torch_warp),
        ("splat", lambda: splat(flow, priority), torch_splat),
    ):
        times = []
        for threads in 1, 2:
            backends.set_threads(threads)
            times.append(_best(ours))
        other = _best(theirs)
        row(
            [
                name,
                *(f"{ms:.1f} ms" for ms in times),
                f"{times[0] / times[1]:.2f}x",
                f"{other:.1f} ms",
                f"{other / times[1]:.1f}x",
            ]
        )


class _Meter(Backend):
    """Counts each array once, and of a whole frame that a tile reads only the tile's share."""

    def __init__(self) -> None:
        self.seconds, self.bytes = Counter[str](), Counter[str]()

    def launch(self, kernel: str, arguments: tuple[Argument, ...], fresh: bool) -> None:
        self.seconds[kernel] += seconds(lambda: CPU.launch(kernel, arguments, fresh))  # type: ignore[assignment]
        first, *others = {id(value): value for value in arguments if isinstance(value, np.ndarray)}.values()
        in_tiles = [parameter.type for parameter in program()[1][kernel].parameters[1:3]] == [
            "int",
            "int",
        ] and kernel != "filter_tiled"
        sites = _SIZE[0] * _SIZE[1] / (4 if kernel.endswith("exposures") else 16)
        share = first.shape[0] * first.shape[1] / sites if in_tiles else 1
        self.bytes[kernel] += first.nbytes + int(share * sum(array.nbytes for array in others))


def _against_memory() -> None:
    source, target = np.ones((2, 2, 1 << 26), np.float32)
    with ThreadPoolExecutor(2) as pool:
        bandwidth = 2 * source.nbytes / _best(lambda: list(pool.map(np.copyto, target, source))) * 1000
    meter = _Meter()
    with tempfile.TemporaryDirectory() as folder:
        take = make_take(Path(folder), _SIZE, 12, "columns")
        retimer = Retimer(take, Settings(speed=0.25, plate_shutter=120, device="cpu", threads=2))
        device = replace(retimer.device, kernels=meter)
        type(retimer).device = property(lambda _: device)  # type: ignore[assignment]
        for number in retimer.timing.frames:
            retimer.frame(number)
            if number == 20:  # the caches are full, so no page is new
                meter.__init__()  # type: ignore[misc]
    print(f"\nA copy moves {bandwidth / 1e9:.0f} GB/s on two threads.\n")
    heading("kernel", "share of the kernels' time", "share of that bandwidth")
    for name, taken in meter.seconds.most_common():
        row([name, f"{taken / meter.seconds.total():.1%}", f"{meter.bytes[name] / taken / bandwidth:.0%}"])


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    prepare_process()
    _against_torch()
    _against_memory()
