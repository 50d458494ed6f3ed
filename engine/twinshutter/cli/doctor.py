"""Check the engine, its weights and devices, the OpenFX plug-in and the Nuke node."""

import argparse
from pathlib import Path

from twinshutter.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--folder", type=Path, help="the studio's folder that twinshutter install was given")


def run(args: argparse.Namespace) -> None:
    from twinshutter.hosts.doctor import findings

    failed = []
    for name, verdict, detail in findings(args.folder):
        print(f"{verdict:7}{name:10}{detail}", flush=True)
        failed += [name] * (verdict == "FAILED")
    if failed:
        raise InputError(f"These checks failed: {', '.join(failed)}. Each line above names its remedy.")
