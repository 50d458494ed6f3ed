"""The settings' reference page. `python -m twinshutter.cli.reference > docs/settings.md` rewrites it."""

from itertools import groupby
from typing import Any

from twinshutter.render.setting import Setting
from twinshutter.render.settings import TABLE

_INTRODUCTION = """\
# Settings

<!-- Made from render/settings.py by `python -m twinshutter.cli.reference > docs/settings.md`. -->

Each setting is a flag of [`twinshutter retime`](command-line.md) and a field of [`Settings`](python-api.md):
`--plate-shutter 120` is `Settings(plate_shutter=120)`.
"""


def reference_page() -> str:
    lines = [_INTRODUCTION]
    for group, settings in groupby(TABLE, lambda setting: setting.group):
        lines += [f"## {group}", "", "| flag | values | default | meaning |", "| --- | --- | --- | --- |"]
        lines += [*map(_row, settings), ""]
    return "\n".join(lines)


def _row(setting: Setting[Any]) -> str:
    kind = setting.kind
    values = kind.allowed if kind.choices else ", ".join(filter(None, (kind.name, kind.allowed)))
    default = "off" if setting.default is False else "" if setting.default in (None, ()) else setting.default
    return f"| `{setting.flag}` | {values} | {default} | {setting.help} |"


if __name__ == "__main__":
    print(reference_page(), end="")
