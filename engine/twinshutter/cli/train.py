"""Train the networks, or fine-tune them on your own high-frame-rate footage."""

import argparse
from pathlib import Path

from twinshutter.cli.flags import add_settings, settings_from
from twinshutter.cli.simulate import Option, add_options, options_from
from twinshutter.models.presets import NAMES, PRESETS
from twinshutter.render.setting import integer, number

_OPTIONS: tuple[Option, ...] = (
    ("--minutes", number(0.001, 1e6), None, "stop each network after this long, counting earlier starts"),
    ("--steps", integer(1, 10**9), None, "stop each network after this many steps, counting earlier starts"),
    ("--seed", integer(0, 2**32), "0", "seed of the scenes, the crops and new weights"),
    ("--rate", number(1e-7, 0.1), None, "the peak learning rate: 0.002 from scratch, and otherwise 0.0004"),
    ("--validation-scenes", integer(1, 1000), "32", "how many scenes are held out"),
)
_MATERIAL: tuple[Option, ...] = (("--real-share", number(0, 1), "0.3", "how many of the shots come from the clips"),)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="for weights and curves; a run there is resumed")
    parser.add_argument(
        "--clips", nargs="+", default=[], metavar="CLIP", type=Path, help="movies, folders or sequences"
    )
    parser.add_argument("--stills", metavar="FOLDER", type=Path, help="photographs to cut scenes from")
    parser.add_argument(
        "--networks", nargs="+", choices=NAMES, default=PRESETS["best"], metavar="NAME", help=", ".join(NAMES)
    )
    parser.add_argument("--from-scratch", action="store_true", help="start from new weights, not the shipped ones")
    add_options(parser, "run", _OPTIONS)
    add_options(parser, "material", _MATERIAL)
    add_settings(parser, only=("colorspace", "device", "threads"))


def run(args: argparse.Namespace) -> None:
    settings = settings_from(args)
    import torch

    from twinshutter import backends
    from twinshutter.machine import usable_cores
    from twinshutter.models.torch_model import usable_device
    from twinshutter.training.course import train
    from twinshutter.training.loop import Plan
    from twinshutter.training.material import Material

    plan = Plan(from_scratch=args.from_scratch, device=usable_device(settings.device), **options_from(args, "run"))
    for set_threads in torch.set_num_threads, backends.set_threads:
        set_threads(settings.threads or usable_cores())
    material = Material(args.stills, args.clips, colorspace=settings.colorspace, **options_from(args, "material"))
    train(args.folder, material, plan, args.networks, _report)


def _report(name: str, point: dict[str, float]) -> None:
    print(f"{name}:", ", ".join(f"{key} {value:.5g}" for key, value in point.items()), flush=True)
