"""Command-line flags, made from the settings table."""

import argparse
from collections.abc import Collection
from typing import Any

from twinshutter.render.settings import TABLE, Settings


def add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", help="plate.####.exr (or %%04d, @@@@, $F4), a folder, or a movie")


def add_settings(parser: argparse.ArgumentParser, only: Collection[str] | None = None) -> None:
    """`only` holds names of groups and of single settings."""
    chosen = [setting for setting in TABLE if only is None or setting.group in only or setting.name in only]
    groups = {title: parser.add_argument_group(title) for title in dict.fromkeys(setting.group for setting in chosen)}
    for setting in chosen:
        group, kind, text = groups[setting.group], setting.kind, setting.help.replace("%", "%%")
        if kind.name == "switch":
            group.add_argument(setting.flag, action="store_true", help=text)
        else:
            default = "" if setting.default in (None, ()) else f" Default: {setting.default}."
            group.add_argument(setting.flag, metavar="|".join(kind.choices) or kind.name.upper(), help=text + default)


def settings_from(args: argparse.Namespace) -> Settings:
    return Settings(**given_settings(args))


def given_settings(args: argparse.Namespace) -> dict[str, Any]:
    values = {setting.name: getattr(args, setting.name, None) for setting in TABLE}
    return {name: value for name, value in values.items() if value is not None and value is not False}
