"""Generate a dual-exposure shot, retime it, and compare the result with the truth."""

import argparse
from pathlib import Path

from twinshutter.cli.progress import add_progress, showing_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_progress(parser)


def run(args: argparse.Namespace) -> None:
    from twinshutter.evaluation.demo import run_demo

    with showing_progress(args.progress) as show:
        demo = run_demo(Path(), show)
    print(f"PSNR between two frames: {demo.psnr:.1f} dB, against {demo.straight_psnr:.1f} dB for straight-line motion")
    print(f"Picture: {demo.picture}\nMovie:   {demo.movie}\nEXRs:    {demo.folder}")
