"""The kernels' source as one OpenCL program, with a launcher for each."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from twinshutter.backends import _kernels

_FOLDER = Path(_kernels.__file__).with_name("csrc")
_ELEMENTS = {"Planes": "float", "Pixels": "float", "Sums": "wide", "Offsets": "int"}


@dataclass(frozen=True)
class Parameter:
    type: str
    written: bool


@dataclass(frozen=True)
class Signature:
    parameters: list[Parameter]
    sites_in_runs: bool


@cache
def program() -> tuple[str, dict[str, Signature]]:
    source, signatures = _included("opencl/language.h") + _included("kernels/all.h"), {}
    for order, name in re.findall(r"KERNEL\((\w+), (\w+)\)", source):
        [listed] = re.findall(rf"FUNCTION void {name}\(Site site,([^)]*)\)", source)
        parameters = [Parameter(kind, bool(out)) for out, kind in re.findall(r"(OUT )?(\w+) \w+", listed)]
        signatures[name] = Signature(parameters, order == "Runs")
    return source + "".join(map(_launcher, signatures, signatures.values())), signatures


def _included(name: str) -> str:
    text = (_FOLDER / name).read_text(encoding="utf-8").replace("#pragma once", "")
    return re.sub(r'#include "(.*)"', lambda found: _included(found[1]), text)


def _launcher(name: str, signature: Signature) -> str:
    inputs, lines = [], []
    for n, parameter in enumerate(signature.parameters):
        if element := _ELEMENTS.get(parameter.type):
            inputs.append(f"GLOBAL {element}* data{n}, long offset{n}, int4 shape{n}")
            lines.append(f"const {parameter.type} a{n} = AS_{parameter.type}(data{n}, offset{n}, shape{n});")
        else:
            inputs.append(f"{parameter.type} a{n}")
    step = "RUN" if signature.sites_in_runs else "1"
    lines.append(f"const Site site = {{(int)get_global_id(0) * {step}, (int)get_global_id(1), false, a0.height}};")
    arguments = ", ".join(f"a{n}" for n in range(len(signature.parameters)))
    lines.append(f"if (site.x < a0.width && site.y < a0.height) {name}(site, {arguments});")
    return f"__kernel void launch_{name}({', '.join(inputs)}) {{\n" + "\n".join(lines) + "\n}\n"
