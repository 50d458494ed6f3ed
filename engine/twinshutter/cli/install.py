"""Set up the OpenFX plug-in and the Nuke node, or take them away."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--folder", type=Path, help="a studio's folder, in place of this user's own set-up")
    parser.add_argument("--undo", action="store_true", help="remove what the same command installed")


def run(args: argparse.Namespace) -> None:
    from twinshutter.hosts.installation import Installation

    installation = Installation.of(args.folder)
    print("\n".join(installation.remove() if args.undo else installation.install()))
