"""Copies the plug-in's bundle and the Nuke node to where hosts find them, and tells both where the engine is."""

import os
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from twinshutter.errors import OutputError
from twinshutter.io.atomic import atomic_write

BUNDLE = "Twinshutter.ofx.bundle"
_MARK = b"  # added by twinshutter install"


def packaged(name: str) -> Path:
    """A folder that the build puts into the package, which an editable install keeps apart from the source."""
    spec = find_spec("twinshutter.backends._kernels")
    assert spec and spec.origin  # noqa: PT018
    return Path(spec.origin).parents[1] / name


def standard_plugin_folder() -> Path:
    """Where every host looks, by the OpenFX specification."""
    if sys.platform == "win32":
        return Path(os.environ.get("COMMONPROGRAMFILES", r"C:\Program Files\Common Files"), "OFX", "Plugins")
    return Path("/Library/OFX/Plugins" if sys.platform == "darwin" else "/usr/OFX/Plugins")


@dataclass(frozen=True)
class Installation:
    folder: Path  # holds the bundle, and the node's folder
    nuke_startup: Path | None  # the user's init.py, which is told of that

    @classmethod
    def of(cls, folder: Path | None) -> "Installation":
        nuke = Path.home() / ".nuke"
        return cls(folder.absolute(), None) if folder else cls(nuke / "twinshutter", nuke / "init.py")

    @property
    def bundle(self) -> Path:
        return self.folder / BUNDLE

    @property
    def node(self) -> Path:
        return self.folder / "TwinshutterNuke"

    @property
    def engine_files(self) -> dict[Path, Path]:
        """For each part, the file that names the engine's Python. It also marks the part as ours."""
        return {
            self.bundle: self.bundle / "Contents/Resources/engine.txt",
            self.node: self.node / "twinshutter_nuke/engine.txt",
        }

    def install(self) -> list[str]:
        self._require_ours()
        originals = packaged("ofx_bridge") / BUNDLE, packaged("plugin_nuke")
        for original, (part, engine_file) in zip(originals, self.engine_files.items(), strict=True):
            _replace(engine_file, os.fsencode(sys.executable) + b"\n")
            # Each file is renamed into place, since a running host has the old library mapped.
            for path in original.rglob("*"):
                if path.is_file() and "__pycache__" not in path.parts:
                    _replace(part / path.relative_to(original), path.read_bytes(), path)
        lines = [f"Installed {self.bundle}", f"Installed {self.node}"]
        if self.nuke_startup:
            self._write_startup(f"import nuke; nuke.pluginAddPath({self.node.as_posix()!a})".encode() + _MARK + b"\n")
            lines.append(f"Nuke finds both through {self.nuke_startup}.")
        else:
            lines.append(f"For Nuke, add {self.node} to NUKE_PATH.")
        if self.folder != standard_plugin_folder():
            lines.append(f"For other hosts, add {self.folder} to OFX_PLUGIN_PATH.")
        return lines

    def remove(self) -> list[str]:
        self._require_ours()
        present = [part for part in self.engine_files if part.exists()]
        for part in present:
            shutil.rmtree(part)
        if self.nuke_startup and self.nuke_startup.exists():
            self._write_startup(b"")
            with suppress(OSError):
                self.folder.rmdir()
        return [f"Removed {part}" for part in present] or [f"Nothing is installed in {self.folder}."]

    def _require_ours(self) -> None:
        for part, engine_file in self.engine_files.items():
            if part.exists() and not engine_file.exists():
                raise OutputError(f"{part} exists, and twinshutter install did not make it. Move it away.")

    def _write_startup(self, line: bytes) -> None:
        assert self.nuke_startup
        path = self.nuke_startup.resolve()  # it is often a link into someone's dotfiles
        old = path.read_bytes() if path.exists() else b""
        others = b"".join(own for own in old.splitlines(keepends=True) if _MARK not in own)
        separator = b"\n" * bool(line and others and not others.endswith(b"\n"))
        if others + separator + line != old:
            _replace(path, others + separator + line, path if path.exists() else None)


def _replace(path: Path, content: bytes, like: Path | None = None) -> None:
    with atomic_write(path) as partial:
        partial.write_bytes(content)
        if like:
            partial.chmod(like.stat().st_mode | 0o200)
