"""Builds and drives the strict OpenFX host in this folder, for tests and benchmarks. Linux and macOS."""

import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import psutil
from numpy.typing import NDArray

from twinshutter.hosts.installation import BUNDLE, packaged
from twinshutter.hosts.protocol import encoded, packed, read_message

Picture = NDArray[Any]  # (height, width, channels), top row first


@dataclass(frozen=True)
class Profile:
    """What a host's documents and its users say of it. The quirks are:

    errors_block        nothing renders while a persistent message shows
    float_parameters    values pass through 32 bits
    hollow_messages     the second message suite has null and invalid functions
    old_messages        there is no second message suite
    ignores_failure     a failed render's buffer is shown all the same
    phantom_clips       an unconnected clip says that it is connected, and gives no image
    wrong_image_scale   images misreport their render scale
    mixed_depths        the output may be deeper than the inputs
    padded_rows, negative_rows
    """

    context: str
    quirks: tuple[str, ...] = ()
    types: tuple[str, ...] = ("float32",)
    channels: tuple[int, ...] = (4, 1)


_INTEGERS = "float32", "uint16", "uint8"
PROFILES = {
    "nuke": Profile("General", ("errors_block", "float_parameters")),
    "resolve": Profile("General", ("phantom_clips", "hollow_messages", "ignores_failure"), _INTEGERS),
    "fusion": Profile("Retimer", ("wrong_image_scale", "old_messages"), _INTEGERS, (4,)),
    "natron": Profile("General", ("mixed_depths", "padded_rows"), _INTEGERS, (4, 3, 1)),
    "flame": Profile("Filter", ("padded_rows",), (*_INTEGERS, "float16"), (4, 3, 1)),
    "vegas": Profile("Filter", ("wrong_image_scale", "negative_rows", "old_messages"), ("float32", "uint8")),
}


class BreachError(AssertionError):
    """The plug-in did what the specification forbids."""


def build_host(folder: Path, *flags: str) -> Path:
    sources, program = sorted(Path(__file__).parent.glob("*.cpp")), folder / "test_host"
    warnings = "-Wall", "-Wextra", "-Wshadow", "-Werror"
    command = [
        os.environ.get("CXX", "c++"),
        "-std=c++17",
        *warnings,
        *flags,
        *sources,
        "-o",
        program,
        "-pthread",
        "-ldl",
    ]
    subprocess.run(list(map(str, command)), check=True)
    return program


def packaged_plugin() -> Path:
    return next((packaged("ofx_bridge") / BUNDLE).rglob("*.ofx"))


@dataclass
class Reply:
    """What the host recorded during one command."""

    texts: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    pictures: dict[int, Picture] = field(default_factory=dict)  # by their place in the command; none for a failure
    bounds: dict[int, tuple[int, ...]] = field(default_factory=dict)

    @property
    def picture(self) -> Picture:
        assert not self.texts["message"], self.texts["message"]
        return self.pictures[0]


class Host:
    def __init__(
        self, program: Path, profile: Profile, plugin: Path | None = None, environment: Mapping[str, str] | None = None
    ) -> None:
        self.profile, self._nodes = profile, 0
        self.process = subprocess.Popen(
            [program, plugin or packaged_plugin(), *profile.quirks],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "TWINSHUTTER_PYTHON": sys.executable, **(environment or {})},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()
        if self.process.returncode > 0:
            raise BreachError(f"The host ended with code {self.process.returncode}.")

    @property
    def engines(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children()

    def new_node(self, context: str | None = None) -> "Node":
        self._nodes += 1
        return Node(self, f"node{self._nodes}", context or self.profile.context)

    def render_at_once(self, frames: Iterable[tuple["Node", float]]) -> Reply:
        return self.command("render", *(word for node, time in frames for word in node.job(time)))

    def command(self, *words: str | bytes) -> Reply:
        assert self.process.stdin and self.process.stdout  # noqa: PT018
        self.process.stdin.write(encoded(0, words))
        self.process.stdin.flush()
        reply, (_, (_, *fields)) = Reply(), read_message(self.process.stdout.read)
        for kind, content in zip(fields[::2], fields[1::2], strict=True):
            if kind != b"pixels":
                reply.texts[kind.decode()].append(content.decode().removeprefix("\t"))
                continue
            *numbers, name = reply.texts["picture"][-1].split("\t")
            index, left, bottom, right, top, channels = map(int, numbers)
            reply.bounds[index] = left, bottom, right, top
            reply.pictures[index] = np.frombuffer(content, name).reshape(-1, right - left, channels)
        if reply.texts["fault"]:
            raise BreachError(reply.texts["fault"])
        return reply


class Node:
    def __init__(self, host: Host, name: str, context: str) -> None:
        self.host, self.name = host, name
        self.parameters: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        self.clips: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        texts = host.command("create", name, f"OfxImageEffectContext{context}").texts
        for described, lines in (self.parameters, texts["parameter"]), (self.clips, texts["clip"]):
            for owner, key, *values in (line.split("\t") for line in lines):
                described[owner][key] = values

    def set(self, **values: object) -> Self:
        """A choice goes by its text, and a curve is a list of (start, a, b, c, d): cubics in the time since each."""
        for name, value in values.items():
            if choices := self.parameters[name].get("OfxParamPropChoiceOption"):
                value = choices.index(str(value))
            numbers = [value[0][1], *np.ravel(value)] if isinstance(value, list) else [value]
            self.host.command("set", self.name, name, str(value) if isinstance(value, str | Path) else packed(numbers))  # type: ignore[arg-type]
        return self

    def get(self, name: str) -> str:
        return self.host.command("get", self.name, name).texts["value"][0]

    def connect(
        self, frames: Sequence[Picture], clip: str = "Source", first: int = 1, scale: float = 1, aspect: float = 1
    ) -> Self:
        """`frames` are as the host gives them at a render scale. The source also sets the output's type."""
        self.host.command("connect", self.name, clip, packed([first, first + len(frames) - 1, aspect]))
        for number, frame in enumerate(frames, first):
            self.replace(number, frame, clip, scale, aspect)
        if clip == "Source":
            self.output_as(frames[0].shape[2], frames[0].dtype.name)
        return self

    def replace(
        self,
        number: int,
        frame: Picture,
        clip: str = "Source",
        scale: float = 1,
        aspect: float = 1,
        corner: tuple[int, int] = (0, 0),
    ) -> None:
        height, width, channels = frame.shape
        bounds = np.array([*corner, corner[0] + width, corner[1] + height])
        numbers = packed([number, channels, *bounds, *bounds * [aspect, 1, aspect, 1] / scale])
        self.host.command("frame", self.name, clip, numbers, frame.dtype.name, frame.tobytes())

    def follow(self, upstream: "Node", frames: range) -> Self:
        self.host.command("connect", self.name, "Source", packed([frames[0], frames[-1], 1]), upstream.name)
        return self

    def output_as(self, channels: int, kind: str) -> Self:
        self.host.command("output", self.name, str(channels), kind)
        return self

    def press(self, button: str) -> Reply:
        return self.host.command("press", self.name, button)

    def domain(self) -> range | None:
        found = self.host.command("domain", self.name).texts["domain"]
        return range(int(found[0].split()[0]), int(found[0].split()[1]) + 1) if found else None

    def job(
        self,
        time: float,
        scale: float = 1,
        shrink: float = 1,
        abort_after: float = -1,
        pixels: bool = True,
        window: Sequence[int] = (),
    ) -> tuple[str, bytes]:
        """`shrink` makes the images smaller without the render scale saying so."""
        return self.name, packed([time, scale, scale, shrink, abort_after, pixels, *window])

    def render(self, time: float, **options: Any) -> Reply:
        return self.host.command("render", *self.job(time, **options))
