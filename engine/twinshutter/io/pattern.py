"""File names with a place for the frame number."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from twinshutter.errors import InputError

EXR_SUFFIXES = frozenset({".exr", ".sxr"})
IMAGE_SUFFIXES = EXR_SUFFIXES | frozenset({".tif", ".tiff", ".dpx", ".cin", ".png", ".jpg", ".jpeg"})
RAW_SUFFIXES = frozenset({".dng", ".raw12"})

_PLACEHOLDER = re.compile(r"(?P<marks>#+|@+)|%(?P<printf>\d{0,2})d|\$F(?P<bare>\d?)|\$\{F(?P<braced>\d?)\}")
# A hyphen is a minus sign only after a separator: plate.-005.exr is frame -5, and plate-005.exr is frame 5.
_NUMBERED = re.compile(r"(?P<prefix>.*?)(?P<number>(?:(?<![^._])-)?[0-9]+)(?P<suffix>[^0-9]*)", re.DOTALL)


@dataclass(frozen=True)
class FilePattern:
    folder: Path
    prefix: str
    padding: int
    suffix: str

    @classmethod
    def parse(cls, path: str | os.PathLike[str]) -> "FilePattern | None":
        """Reads the last placeholder in the file's name; every other character stands for itself."""
        path = Path(path)
        found = list(_PLACEHOLDER.finditer(path.name))
        if not found:
            return None
        last = found[-1]
        padding = len(last["marks"] or "") or int(last["printf"] or last["bare"] or last["braced"] or 1)
        return cls(path.parent, path.name[: last.start()], padding, path.name[last.end() :])

    @classmethod
    def of_file(cls, path: Path) -> "tuple[FilePattern, int] | None":
        """The pattern and frame number of one numbered file."""
        found = _NUMBERED.fullmatch(path.stem)  # .raw12 ends in digits
        if not found:
            return None
        suffix = found["suffix"] + path.suffix
        return cls(path.parent, found["prefix"], len(found["number"]), suffix), int(found["number"])

    @classmethod
    def in_folder(cls, folder: Path) -> "FilePattern":
        """The pattern of the folder's one sequence."""
        images = (folder / name for name in _names_in(folder) if not name.startswith("."))
        numbered = (cls.of_file(path) for path in images if path.suffix.lower() in IMAGE_SUFFIXES | RAW_SUFFIXES)
        widest_first = sorted((found[0] for found in numbered if found), key=lambda pattern: -pattern.padding)
        patterns = list({(pattern.prefix, pattern.suffix): pattern for pattern in widest_first}.values())
        if not patterns:
            raise InputError(f"{folder} holds no numbered EXR, TIFF, DPX, PNG, JPEG, DNG or raw12 files.")
        if len(patterns) > 1:
            names = ", ".join(sorted(Path(str(pattern)).name for pattern in patterns)[:5])
            raise InputError(f"{folder} holds {len(patterns)} sequences ({names}). Name one of them.")
        return patterns[0]

    def __str__(self) -> str:
        return str(self.folder / f"{self.prefix}{'#' * self.padding}{self.suffix}")

    def path(self, number: int) -> Path:
        return self.folder / f"{self.prefix}{number:0{self.padding}d}{self.suffix}"

    def existing(self) -> dict[int, Path]:
        """The files on disk, by frame number."""
        shape = re.compile(f"{re.escape(self.prefix)}(-?[0-9]+){re.escape(self.suffix)}")
        spellings = [found[1] for found in map(shape.fullmatch, _names_in(self.folder)) if found]
        exact = [spelling for spelling in spellings if self._spells(spelling)]
        unambiguous = len({int(spelling) for spelling in spellings}) == len(spellings)
        # One # means one digit to some programs and four to others, so it reads any padding.
        chosen = spellings if unambiguous and (self.padding == 1 or not exact) else exact
        return {int(spelling): self.folder / f"{self.prefix}{spelling}{self.suffix}" for spelling in chosen}

    def _spells(self, spelling: str) -> bool:
        # Programs disagree on whether a minus sign counts towards the padding.
        number = int(spelling)
        return spelling in (f"{number:0{self.padding}d}", f"{number:0{self.padding + (number < 0)}d}")


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(path.name for path in folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder} cannot be listed: {error.strerror}.") from error
