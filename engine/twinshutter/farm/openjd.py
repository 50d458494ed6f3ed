"""An Open Job Description template, which is also a job bundle for AWS Deadline Cloud."""

import json
import re
from math import ceil
from pathlib import Path
from typing import Any

from twinshutter.errors import UsageError
from twinshutter.farm.submission import Submission, run_client

_OPENING = '{\n  "specificationVersion": "jobtemplate-2023-09",\n  "description": "A Twinshutter retime"'
_LONGEST_VALUE = 1024


def write(submission: Submission) -> list[Path]:
    """Users' text stands only in parameters' values, in which nothing is substituted."""
    job, parameters, paths = submission.job, list[dict[str, Any]](), dict[str, str]()

    def parameter(name: str, value: object, kind: str = "STRING", **more: str) -> str:
        if len(str(value)) > _LONGEST_VALUE:
            raise UsageError(f"OpenJD takes at most {_LONGEST_VALUE} characters for {str(value)[:60]}... Shorten it.")
        if kind == "PATH":  # a default may not be absolute
            paths[name] = str(value)
        parameters.append({"name": name, "type": kind, **(more or {"default": str(value)})})
        return f"{{{{Param.{name}}}}}"

    def mapped(name: str, path: str, flow: str) -> list[str]:
        """The farm's own rules map the path, unless --remap does."""
        if job.remapped_path(path, submission.remap) != path:
            return []
        kind = "DIRECTORY" if flow == "INOUT" or Path(path).is_dir() else "FILE"
        there = parameter(name, path, "PATH", objectType=kind, dataFlow=flow)
        return ["--remap", parameter(f"{name}InJob", path), there]

    title = parameter("Name", re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", submission.name)[:128])
    program, *start = (parameter(f"Command{index}", word) for index, word in enumerate(submission.command))
    job_path = parameter("Job", submission.job_on_worker, "PATH", objectType="FILE", dataFlow="IN")
    output = str(Path(job.output).parent)
    remapping = mapped("Output", output, "INOUT")
    inputs = dict.fromkeys(path if Path(path).exists() else str(Path(path).parent) for path in job.paths)
    for index, path in enumerate(path for path in inputs if path != output):
        remapping += mapped(f"Input{index}", path, "IN")

    def script(chunk: str | None) -> dict[str, Any]:
        action = {"command": program, "args": [*start, *submission.words(chunk, "openjd", job_path), *remapping]}
        return {"actions": {"onRun": action | {"cancelation": {"mode": "NOTIFY_THEN_TERMINATE"}}}}

    chunks = {"name": "Chunk", "type": "INT", "range": f"1-{submission.chunks}"}
    render = {
        "name": "Render",
        "parameterSpace": {"taskParameterDefinitions": [chunks]},
        "hostRequirements": {"amounts": [{"name": "amount.worker.memory", "min": ceil(submission.memory / 2**20)}]},
        "script": script("{{Task.Param.Chunk}}"),
    }
    verify = {"name": "Verify", "dependencies": [{"dependsOn": "Render"}], "script": script(None)}
    template = json.loads(_OPENING + "}") | {
        "name": title,
        "parameterDefinitions": parameters,
        "steps": [render, verify],
    }
    listed = {"parameterValues": [{"name": name, "value": value} for name, value in paths.items()]}
    files = (
        ("template.json", template, _OPENING),
        ("parameters.json", paths, '{\n  "Job": '),  # as openjd takes them
        ("parameter_values.json", listed, '{\n  "parameterValues": '),  # as a bundle has them
    )
    return [submission.write(name, json.dumps(content, indent=2) + "\n", opening) for name, content, opening in files]


def submit(submission: Submission) -> str:
    return run_client("deadline", ["bundle", "submit", submission.folder, "--yes"])
