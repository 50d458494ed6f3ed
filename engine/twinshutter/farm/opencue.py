"""An OpenCue job, through OpenCue's own Python packages."""

import os
import re
import shlex
from math import ceil
from pathlib import Path
from typing import Any

from twinshutter.errors import OutputError, UsageError
from twinshutter.farm.submission import Submission

_OPENING = '<?xml version="1.0"?><!DOCTYPE spec'
_TASK = "\0"  # stands for OpenCue's token while users' text is quoted


def write(submission: Submission) -> list[Path]:
    return [submission.write("job.xml", _launcher(submission).serialize(use_pycuerun=False), _OPENING)]


def submit(submission: Submission) -> str:
    launcher = _launcher(submission)
    import opencue

    try:
        jobs = launcher.launch(use_pycuerun=False)
    except opencue.exception.CueException as error:
        raise OutputError(f"OpenCue did not take the job: {error}. Check CUEBOT_HOSTS and the show.") from error
    return f"Submitted {jobs[0].name()}"


def _launcher(submission: Submission) -> Any:
    try:
        import outline.cuerun
        from outline.modules.shell import Shell
    except ImportError as error:
        raise UsageError("OpenCue's client is not installed. Run `pip install opencue-pyoutline packaging`.") from error
    show, shot = submission.show or os.environ.get("SHOW"), submission.shot or os.environ.get("SHOT")
    if not (show and shot):
        raise UsageError("OpenCue needs a show and a shot. Pass --show and --shot.")
    job = outline.Outline(re.sub(r"[^\w.-]", "_", submission.name, flags=re.ASCII), shot=shot, show=show)
    needs = {"memory": f"{ceil(submission.memory / 2**20)}m"} | (
        {"cores": submission.threads} if submission.threads else {}
    )
    render = Shell("render", command=[_command(submission, _TASK)], range=f"1-{submission.chunks}", **needs)
    verify = Shell("verify", command=[_command(submission, None)], range="1")
    for layer in render, verify:
        job.add_layer(layer)
    verify.depend_all(render)
    return outline.cuerun.OutlineLauncher(job, backend="cue", nomail=True)


def _command(submission: Submission, chunk: str | None) -> str:
    """For a shell. Empty quotes after each # of a user's keep OpenCue from taking it for a token."""
    words = shlex.join([*submission.command, *submission.words(chunk, "deadline")])
    return words.replace("#", "#''").replace(_TASK, "#IFRAME#")
