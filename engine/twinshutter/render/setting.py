"""One row of the settings table, and the kinds of value that a row can hold."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar, cast, overload

from twinshutter.errors import UsageError
from twinshutter.timing.rates import parse_fraction

T = TypeVar("T")
Given: TypeAlias = str | float | Fraction | os.PathLike[str] | Iterable[int] | None


@dataclass(frozen=True)
class Kind(Generic[T]):
    """A type of value, with what a command line, a host's parameter or a job file needs to offer it."""

    name: str  # choice, switch, integer, number, fraction, text or path
    parse: Callable[[str], T]  # raises ValueError with the cause
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    write: Callable[[Any], str] | None = None  # where a value's own text, with commas between items, will not do

    @property
    def allowed(self) -> str:
        return f"{self.limits[0]:g} to {self.limits[1]:g}" if self.limits else ", ".join(self.choices)

    def read(self, text: str) -> T:
        value = self.parse(text)
        if self.limits and not self.limits[0] <= cast(float, value) <= self.limits[1]:
            raise ValueError(f"it must be from {self.allowed}")
        return value


def choice(*choices: str) -> Kind[str]:
    def parse(text: str) -> str:
        if text.strip().lower() not in choices:
            raise ValueError(f"choose from {', '.join(choices)}")
        return text.strip().lower()

    return Kind("choice", parse, choices=choices)


def switch() -> Kind[bool]:
    return Kind("switch", lambda text: choice("true", "false").parse(text) == "true", write=lambda on: str(on).lower())


def number(least: float, most: float, unit: str = "") -> Kind[float]:
    """`unit` may follow the digits, as in 4:1."""
    return Kind("number", lambda text: float(parse_fraction(text.strip().removesuffix(unit))), (least, most))


def integer(least: int, most: int) -> Kind[int]:
    def parse(text: str) -> int:
        value = parse_fraction(text)
        if value.denominator != 1:
            raise ValueError("it must be a whole number")
        return int(value)

    return Kind("integer", parse, (least, most))


def numbers(count: int, least: float, most: float) -> Kind[tuple[float, ...]]:
    def parse(text: str) -> tuple[float, ...]:
        values = tuple(map(number(least, most).read, re.findall(r"[^\s,;()\[\]]+", text)))
        if len(values) != count:
            raise ValueError(f"write {count} numbers with commas between them")
        return values

    return Kind("text", parse)


def file_ending(*suffixes: str) -> Kind[Path]:
    def parse(text: str) -> Path:
        if Path(text).suffix.lower() not in suffixes:
            raise ValueError(f"its name must end in {' or '.join(suffixes)}")
        return Path(text)

    return Kind("path", parse)


def _text(value: object) -> str:
    """A float gives its shortest text, so that a speed of 0.1 is exactly a tenth."""
    return ",".join(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else str(value)


class Setting(Generic[T]):
    """A field of `Settings`. It takes a value or the text of one, and holds the checked value."""

    name: str

    @overload
    def __init__(
        self: "Setting[T | None]", kind: Kind[T], default: None, group: str, label: str, help: str
    ) -> None: ...

    @overload
    def __init__(self: "Setting[T]", kind: Kind[T], default: T, group: str, label: str, help: str) -> None: ...

    def __init__(self, kind: Kind[Any], default: Any, group: str, label: str, help: str) -> None:
        self.kind, self.default, self.group, self.label, self.help = kind, default, group, label, help

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> T:
        value: T = self.default if instance is None else vars(instance)[self.name]
        return value

    def __set__(self, instance: object, value: Given) -> None:
        vars(instance)[self.name] = self.default if value is None else self._checked(value)

    def text(self, value: T) -> str:
        """As its flag takes it."""
        return (self.kind.write or _text)(value)

    def _checked(self, value: Given) -> object:
        text = _text(value)
        try:
            if "\0" in text:
                raise ValueError("it holds a null character")
            return self.kind.read(text)
        except ValueError as error:
            raise UsageError(f"{self.flag} {text[:300]!r} is not valid: {error}.") from error
