"""A job file: all that decides a job's frames, frozen as JSON so that any machine renders any part of it."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any

from twinshutter.errors import InputError, TwinshutterError, UsageError
from twinshutter.io.atomic import atomic_write
from twinshutter.io.pattern import FilePattern
from twinshutter.io.source import Source
from twinshutter.limits import MOST_TEXT_BYTES
from twinshutter.models.storage import digest_of
from twinshutter.render.destination import check_replaceable, refuse_sources
from twinshutter.render.retimer import Retimer, Supplied
from twinshutter.render.setting import Given
from twinshutter.render.settings import LOCAL, TABLE, Settings
from twinshutter.render.shots import surveyed
from twinshutter.render.survey import Survey
from twinshutter.render.timing import curve_file
from twinshutter.timing.frame_list import format_frames
from twinshutter.timing.reading import read_text

FORMAT, VERSION = "twinshutter-job", 1

_SETTINGS = {setting.name: setting for setting in TABLE}
_PATHS = [setting.name for setting in TABLE if setting.kind.name == "path"]
_TEXTS = {"input": True, "output": True, "curve": False, "weights_hash": False, "ocio": False}  # whether required
_KEYS = {"format", "version", "settings", *_TEXTS, "calibration", "canvas", "cuts", "repeats", "padding"}


@dataclass(frozen=True)
class JobFile:
    input: str
    output: str
    settings: Mapping[str, str]  # as their flags take them
    curve: str | None  # the text of the file that a curve setting names
    weights_hash: str | None
    ocio: str | None  # the config that $OCIO named
    survey: Survey
    name: str = "The job"

    @classmethod
    def of(cls, retimer: Retimer, output: FilePattern) -> "JobFile":
        take, sensor = retimer.take, retimer.sensor
        if retimer.flow or not all(source.files() for source in retimer.inputs):
            raise UsageError("A job file names files, so it cannot hold arrays or a flow model.")
        if retimer.settings.report or retimer.settings.review:
            raise UsageError("--report and --review cover a whole render. Pass them with the job file and --resume.")
        frozen = replace(take.settings, profile=None, device=retimer.device.kind)
        if len(take.plates.sources) > 1:
            frozen = replace(frozen, long=Path(take.plates.sources[1].name))
        elif take.settings.profile:
            frozen = replace(frozen, layout=sensor.layout.pattern)  # it decided the decoding
        values = {name: getattr(frozen, name) for name in _SETTINGS if name not in LOCAL or name == "frames"}
        texts = {
            name: _absolute(value) if name in _PATHS else _SETTINGS[name].text(value)
            for name, value in values.items()
            if value not in (None, ())
        }
        curve, ocio = curve_file(frozen), os.environ.get("OCIO")
        return cls(
            _absolute(take.source.name),
            _absolute(output),
            texts,
            retimer.supplied.curve or (read_text(curve) if curve else None),
            digest_of(retimer.weights),
            ocio and (ocio if "://" in ocio else _absolute(ocio)),
            surveyed(take),
        )

    @classmethod
    def read(cls, path: Path) -> "JobFile":
        try:
            document = json.loads(read_text(os.fspath(path), "check its name"))
            if not isinstance(document, dict) or document.get("format") != FORMAT:
                raise ValueError(f"its format is not {FORMAT}; save one with `twinshutter retime --save-job`")
            if document.get("version") != VERSION:
                raise ValueError(f"it has version {document.get('version')!r}, and this release reads {VERSION}")
            if unknown := document.keys() - _KEYS:
                raise ValueError(f"{min(unknown)[:40]!r} is not part of a job")
            texts: dict[str, Any] = {name: _text(document, name, required) for name, required in _TEXTS.items()}
            return cls(**texts, settings=_settings(document), survey=Survey.of_document(document), name=str(path))
        except (ValueError, RecursionError, TwinshutterError) as error:
            raise InputError(f"{path} cannot be used as a job: {str(error).rstrip('.')}.") from error

    def write(self, path: Path, sources: Sequence[Source] = (), overwrite: bool = False) -> None:
        if path.suffix.lower() != ".json":
            raise UsageError(f"{path} cannot be a job file. End its name in .json.")
        refuse_sources([path], sources)
        check_replaceable(path, _is_job, overwrite)
        document = {"format": FORMAT, "version": VERSION, "input": self.input, "output": self.output}
        document |= {"settings": self.settings, "weights_hash": self.weights_hash, "ocio": self.ocio}
        text = json.dumps(document | self.survey.to_document() | {"curve": self.curve}, indent=2) + "\n"
        if len(text) > MOST_TEXT_BYTES:
            raise InputError(f"{path} would be over {MOST_TEXT_BYTES >> 20} MB. Give the curve fewer keys.")
        with atomic_write(path) as partial:
            partial.write_text(text, encoding="utf-8")

    @property
    def paths(self) -> list[str]:
        """Of all that the job reads."""
        config = [self.ocio] if self.ocio and "://" not in self.ocio else []
        return [self.input, *(text for name, text in self.settings.items() if name in _PATHS), *config]

    def remapped(self, folders: Mapping[str, str]) -> "JobFile":
        return replace(
            self,
            input=self.remapped_path(self.input, folders),
            output=self.remapped_path(self.output, folders),
            settings={
                name: self.remapped_path(text, folders) if name in _PATHS else text
                for name, text in self.settings.items()
            },
            ocio=self.ocio and self.remapped_path(self.ocio, folders),
        )

    @staticmethod
    def remapped_path(text: str, folders: Mapping[str, str]) -> str:
        """By the longest folder that holds it. A path from Windows matches in any letter case, with either slash."""
        path = _pure(text)
        for old in sorted(folders, key=len, reverse=True):
            if path.is_relative_to(old):
                return str(_pure(folders[old]).joinpath(*path.relative_to(old).parts))
        return text

    def narrowed(self, frames: Sequence[int]) -> "JobFile":
        return replace(self, settings={**self.settings, "frames": format_frames(frames)})

    def retimer(self, local: Mapping[str, Given]) -> Retimer:
        """Sets $OCIO for the whole process."""
        if frozen := local.keys() - {*LOCAL, "device"}:
            flag = "--" + min(frozen).replace("_", "-")
            raise UsageError(f"{self.name} decides {flag}. Leave it out, or save another job.")
        os.environ.pop("OCIO", None)
        os.environ.update({"OCIO": self.ocio} if self.ocio else {})
        settings = Settings(**{**self.settings, **local})
        retimer = Retimer(self.input, settings, supplied=Supplied(self.survey, self.curve))
        if self.weights_hash not in (None, digest_of(retimer.weights)):
            raise InputError(
                f"{self.name} was saved with other weights than this machine has. Use the release or the --weights "
                "that it was saved with, or set its weights_hash to null."
            )
        return retimer


def _text(document: dict[str, Any], name: str, required: bool) -> str | None:
    text = document.get(name)
    if (required or text is not None) and not (isinstance(text, str) and text and "\0" not in text):
        raise ValueError(f"{name} must be text")
    return text


def _settings(document: dict[str, Any]) -> dict[str, str]:
    given = document.get("settings")
    if not isinstance(given, dict):
        raise ValueError("it has no settings")
    if unknown := given.keys() - _SETTINGS.keys():
        raise ValueError(f"no setting is named {min(unknown)[:40]!r}")
    checked = Settings(**given)
    return {name: _SETTINGS[name].text(getattr(checked, name)) for name, value in given.items() if value is not None}


def _is_job(path: Path) -> bool:
    try:
        JobFile.read(path)
    except InputError:
        return False
    return True


def _pure(text: str) -> PurePath:
    """Of the system that it comes from, which need not be this one."""
    return PureWindowsPath(text) if re.match(r"[A-Za-z]:([\\/]|$)|\\\\|//", text) else PurePosixPath(text)


def _absolute(path: object) -> str:
    return os.path.abspath(str(path))  # noqa: PTH100 (Path.resolve would follow links that other machines lack)
