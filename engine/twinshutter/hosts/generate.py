"""Writes the table of parameters for the plug-in and for the Nuke node. The build runs it, without any library."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from twinshutter.hosts.parameters import (
    IDENTIFIER,
    INPUTS,
    OPEN_GROUPS,
    OUTPUTS,
    PARAMETERS,
    SAMPLES_IN_A_FRAME,
    VERSION,
    WITHHELD_VARIABLES,
    Parameter,
)
from twinshutter.hosts.protocol import LONGEST_MESSAGE, PROTOCOL


def header() -> str:
    macros = {
        "IDENTIFIER": _literal(IDENTIFIER),
        "MAJOR_VERSION": VERSION[0],
        "MINOR_VERSION": VERSION[1],
        "PROTOCOL": _literal(PROTOCOL),
        "LONGEST_MESSAGE": f"{LONGEST_MESSAGE}u",
        "OPEN_GROUPS": OPEN_GROUPS,
        "WITHHELD_VARIABLES": ", ".join(map(_literal, WITHHELD_VARIABLES)),
        "INPUTS": ", ".join(map(_literal, INPUTS.values())),
        "PARAMETERS": ", \\\n    ".join(map(_row, PARAMETERS.values())),
    }
    return "#pragma once\n" + "".join(f"#define {name} {value}\n" for name, value in macros.items())


def table() -> str:
    return json.dumps(
        {
            "node_class": f"OFX{IDENTIFIER}_v{VERSION[0]}",
            "inputs": INPUTS,
            "outputs": OUTPUTS,
            "withheld_variables": WITHHELD_VARIABLES,
            "samples_in_a_frame": SAMPLES_IN_A_FRAME,
            "parameters": list(map(asdict, PARAMETERS.values())),
        },
        indent=1,
    )


def _row(row: Parameter) -> str:
    """As `Parameter` in ofx_bridge/describe.h."""
    number, text = (0, row.default) if isinstance(row.default, str) else (row.default, "")
    values = float(number), *row.limits, *row.slider, text, row.choices, row.sets_timing, row.hidden
    texts = map(_literal, (row.name, row.group, row.label, row.hint))
    return "{" + ", ".join([*texts, f"Type::{row.type}", *map(_literal, values)]) + "}"


def _literal(value: object) -> str:
    return "{" + ", ".join(map(_literal, value)) + "}" if isinstance(value, tuple) else json.dumps(value)


if __name__ == "__main__":
    for name, content in zip(sys.argv[1:], (header(), table()), strict=True):
        Path(name).write_text(content, encoding="utf-8")
