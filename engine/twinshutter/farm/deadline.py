"""Job and plug-in files for Deadline's CommandLine plug-in."""

import os
import re
import subprocess
from pathlib import Path

from twinshutter.errors import OutputError, UsageError
from twinshutter.farm.submission import Submission, run_client

_STEPS = "render", "verify"
_TASK = "\0"  # stands for Deadline's token while users' text is checked
_JOB_OPENING, _PLUGIN_OPENING = "Plugin=CommandLine\nComment=Twinshutter", "ShellExecute=False\nShell=default\n"


def write(submission: Submission) -> list[Path]:
    paths, job = [], submission.job
    for step in _STEPS:
        program, *words = *submission.command, *submission.words(_TASK if step == "render" else None, "deadline")
        for text in program, *words, submission.name, job.output:
            if re.search(r'[\r\n"\u201c\u201d]|<[^<>]*>', text):
                raise UsageError(f"Deadline would misread the quote, line break or <TOKEN> in {text!r}. Rename it.")
        # No shell reads them, so only spaces need quotes.
        arguments = subprocess.list2cmdline(words).replace('"', "<QUOTE>").replace(_TASK, "<STARTFRAME>")
        facts = {
            "Name": f"{submission.name} ({step})",
            "BatchName": submission.name,
            "Frames": f"1-{submission.chunks}" if step == "render" else "1",
            "ChunkSize": 1,
            "OutputDirectory0": Path(job.output).parent,
        }
        info = "".join(f"{key}={value}\n" for key, value in facts.items())
        paths.append(submission.write(f"{step}_job_info.job", f"{_JOB_OPENING}\n{info}", _JOB_OPENING))
        plugin = f"{_PLUGIN_OPENING}Executable={program}\nArguments={arguments}\n"
        paths.append(submission.write(f"{step}_plugin_info.job", plugin, _PLUGIN_OPENING))
    return paths


def submit(submission: Submission) -> str:
    arguments: list[object] = ["-SubmitMultipleJobs", "-dependent"]
    for step in _STEPS:
        arguments += ["-job", *(submission.folder / f"{step}_{kind}_info.job" for kind in ("job", "plugin"))]
    said = run_client("deadlinecommand", arguments, os.environ.get("DEADLINE_PATH"))
    if said.count("JobID=") < len(_STEPS):
        raise OutputError(f"deadlinecommand did not take both jobs: {said[-500:]}")
    return said
