"""What every farm is told: tasks that each render a chunk, and one that verifies them all."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash

from twinshutter.errors import OutputError, UsageError
from twinshutter.io.atomic import atomic_write
from twinshutter.render.companions import starts_with
from twinshutter.render.destination import check_replaceable
from twinshutter.render.job import Job
from twinshutter.render.job_file import JobFile
from twinshutter.render.setting import Given


@dataclass(frozen=True)
class Submission:
    name: str
    folder: Path
    job: JobFile
    job_path: Path  # a copy with the workers' paths, which no later save changes
    chunks: int
    memory: float  # bytes that a task needs
    threads: int | None
    overwrite: bool
    command: Sequence[str]
    remap: Mapping[str, str]
    show: str | None
    shot: str | None

    @classmethod
    def of(
        cls, path: Path, folder: Path, name: str | None, chunk_size: int, local: Mapping[str, Given], **options: Any
    ) -> "Submission":
        """Checks the job's sources and destination here, before any worker is booked."""
        job, folder = Job.load(path, None, **{**local, "device": "cpu", "resume": True}), folder.absolute()
        stored = JobFile.read(path).narrowed(job.frames)
        for_workers = stored.remapped(options["remap"])
        copy = folder / f"job-{xxhash.xxh3_64_hexdigest(ascii(for_workers).encode())[:8]}.json"
        for_workers.write(copy)
        settings, chunks = job.retimer.settings, max(round(len(job.frames) / chunk_size), 1)
        memory = job.retimer.footprint.least
        return cls(
            name or path.stem, folder, stored, copy, chunks, memory, settings.threads, settings.overwrite, **options
        )

    def words(self, chunk: str | None, progress: str, job: str | None = None) -> list[str]:
        """The arguments of a task that renders that chunk, or without one verifies. `job` stands for the job's path."""
        words = ["retime" if chunk else "verify", job or self.job_on_worker, "--progress", progress]
        if chunk:
            words += ["--chunk", f"{chunk}/{self.chunks}", "--resume", *["--overwrite"] * self.overwrite]
        return words + (["--threads", str(self.threads)] if self.threads else [])

    @property
    def job_on_worker(self) -> str:
        return self.job.remapped_path(str(self.job_path), self.remap)

    def write(self, name: str, text: str, opening: str) -> Path:
        """`opening` is how a file of ours starts."""
        path = self.folder / name
        check_replaceable(path, lambda file: starts_with(file, opening), self.overwrite)
        with atomic_write(path) as partial:
            partial.write_text(text, encoding="utf-8")
        return path


def run_client(name: str, arguments: Sequence[object], folder: str | None = None) -> str:
    """Runs a farm's own program, from `folder` or the path, and gives what it printed."""
    if not (program := (folder and shutil.which(name, path=folder)) or shutil.which(name)):
        raise UsageError(f"{name} is not on the path, so nothing was submitted. Submit the files where it is.")
    words = [program, *map(str, arguments)]
    done = subprocess.run(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace", check=False
    )
    if done.returncode:
        raise OutputError(f"{name} failed with code {done.returncode}: {done.stdout.strip()[-500:]}")
    return done.stdout.strip()
