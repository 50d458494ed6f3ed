"""One run of breadth.py: clients.py NAME JSON."""

import json
import sys
from fractions import Fraction
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from measuring import seconds


def api(job: dict[str, Any]) -> None:
    from twinshutter import Job, Retimer, Settings

    settings = Settings(**job["settings"], frames=job["frames"], compression="none")
    Job(Retimer(job["take"], settings), f"{job['out']}/out.####.exr").run()


def ofx(job: dict[str, Any]) -> None:
    """The host holds the EXRs' pixels, and the node reads other files itself. The memory is the engine's."""
    import numpy as np

    from hosting import PROFILES, Host
    from twinshutter.io.image import read_image

    def frames_of(folder: str) -> list[Any]:
        images = (read_image(path).codes for path in sorted(Path(folder).glob("*.exr")))
        return [np.dstack([image, np.ones_like(image[..., :1])]) for image in images]

    values = job["settings"]
    with Host(Path(job["host"]), PROFILES["natron"]) as host:
        node = host.new_node()
        node.connect(frames) if (frames := frames_of(job["take"])) else node.set(plate=job["take"])
        if long := values.pop("long", None):
            node.connect(frames_of(long), "Long")
        speed = float(Fraction(values.pop("speed", None) or values["speed_curve"].split()[3]))
        values["speed_curve"] = [(1, speed, (1 - speed) / 999, 0, 0)] if "speed_curve" in values else speed
        node.set(**values | {"shutter": float(values.get("shutter", 0))})
        taken = seconds(lambda: [node.render(number, pixels=False).picture for number in job["frames"]])
        peak = Path(f"/proc/{host.engines[0].pid}/status").read_text().partition("VmHWM:")[2].split()[0]
        Path(job["out"], "measured.json").write_text(json.dumps([taken, int(peak) * 1024 / 1e6]))


def peer(job: dict[str, Any]) -> None:
    from twinshutter.io.image import read_image

    interpolate = resolve_name(job["function"])
    for time in job["times"]:
        paths = (Path(job["take"], f"plate.{int(time) + step:04d}.exr") for step in range(1 + bool(time % 1)))
        frames = [read_image(path).codes.clip(0, 1) for path in paths]
        if time % 1:
            interpolate(*frames, time % 1)


def build(job: dict[str, Any]) -> None:
    from hosting import build_host

    build_host(Path(job["out"]), "-O2")


if __name__ == "__main__":
    {"api": api, "ofx": ofx, "peer": peer, "build": build}[sys.argv[1]](json.loads(sys.argv[2]))
