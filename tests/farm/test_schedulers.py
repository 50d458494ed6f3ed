import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import grpc
import pytest
from opencue_proto import cue_pb2, cue_pb2_grpc, job_pb2, job_pb2_grpc

from takes import assert_same_frames, frames_in
from twinshutter.version import __version__

ROOT = Path(__file__).parents[2]


def openjd(*arguments):
    done = subprocess.run(["openjd", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def fake_client(folder, name, monkeypatch, says=""):
    """Returns the file in which it lists its arguments."""
    (program := folder / name).write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" > \"$0.txt\"\necho '{says}'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder / f"{name}.txt"


def test_openjd_runs_the_chunks_on_a_machine_with_other_paths(job, folder, tmp_path, twinshutter, single_run):
    assert twinshutter("farm", job, "--to", "openjd", "--chunk-size", 7, "--name", "{{Param.Job}}")[0] == 0
    folder.rename(moved := tmp_path / "mounted")
    rule = {"source_path_format": "POSIX", "source_path": str(folder), "destination_path": str(moved)}
    rules = json.dumps({"version": "pathmapping-1.0", "path_mapping_rules": [rule]})
    openjd("check", moved / "shot-openjd/template.json")
    log = openjd(
        "run",
        moved / "shot-openjd/template.json",
        "-p",
        f"file://{moved}/shot-openjd/parameters.json",
        "--path-mapping-rules",
        rules,
    )
    assert log.count("openjd_progress: 100") == 3
    assert "Running step 'Verify'" in log
    assert_same_frames(frames_in(moved / "out"), single_run)
    assert not folder.exists()


def test_a_bundle_is_submitted_only_when_asked_and_only_where_the_client_is(job, tmp_path, twinshutter, monkeypatch):
    code, _, [line] = twinshutter("farm", job, "--to", "openjd", "--submit")
    assert (code, "deadline is not on the path" in line) == (2, True)
    called = fake_client(tmp_path, "deadline", monkeypatch)
    assert twinshutter("farm", job, "--to", "openjd")[0] == 0
    assert not called.exists()
    assert twinshutter("farm", job, "--to", "openjd", "--submit")[0] == 0
    assert called.read_text().splitlines() == ["bundle", "submit", str(job.with_name("shot-openjd")), "--yes"]


class Cuebot(cue_pb2_grpc.CueInterfaceServicer, job_pb2_grpc.JobInterfaceServicer):
    def __init__(self):
        self.specs = []

    def GetSystemStats(self, request, context):
        return cue_pb2.CueGetSystemStatsResponse()

    def LaunchSpecAndWait(self, request, context):
        self.specs.append(ElementTree.fromstring(request.spec))
        if self.specs[-1].findtext("show") != "harbour":
            context.abort(grpc.StatusCode.NOT_FOUND, "no such show")
        return job_pb2.JobLaunchSpecAndWaitResponse(jobs=job_pb2.JobSeq(jobs=[job_pb2.Job(name="harbour-sh010-shot")]))


@pytest.fixture
def cuebot(monkeypatch, tmp_path):
    bot, server = Cuebot(), grpc.server(ThreadPoolExecutor(1))
    cue_pb2_grpc.add_CueInterfaceServicer_to_server(bot, server)
    job_pb2_grpc.add_JobInterfaceServicer_to_server(bot, server)
    monkeypatch.setenv("CUEBOT_HOSTS", f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USER", "artist")
    server.start()
    yield bot
    server.stop(0).wait()


def test_opencues_client_submits_a_job_whose_commands_render_it(job, folder, cuebot, single_run):
    def submit(show):
        flags = f"--to opencue --submit --show {show} --shot sh010 --chunk-size 10 --threads 2".split()
        return subprocess.run(["twinshutter", "farm", job, *flags], capture_output=True, text=True)

    assert "Submitted harbour-sh010-shot" in submit("harbour").stdout
    [spec] = cuebot.specs
    depend = spec.find("depends/depend")
    assert (depend.get("type"), depend.findtext("deplayer"), depend.findtext("onlayer")) == (
        "LAYER_ON_LAYER",
        "verify",
        "render",
    )
    render, verify = spec.iter("layer")
    assert (render.findtext("range"), render.findtext("chunk"), render.findtext("cores")) == ("1-2", "1", "2.0")
    for layer, number, code in (render, "2", 0), (verify, "1", 3), (render, "1", 0), (verify, "1", 0):
        assert (
            subprocess.run(
                layer.findtext("cmd").replace("#IFRAME#", number), shell=True, capture_output=True
            ).returncode
            == code
        )
    assert_same_frames(frames_in(folder / "out"), single_run)
    refused = submit("other")
    assert (refused.returncode, "no such show" in refused.stderr) == (4, True)


def test_deadlines_files_render_the_frames_asked_for(job, folder, tmp_path, twinshutter, monkeypatch, single_run):
    called = fake_client(tmp_path, "deadlinecommand", monkeypatch, "JobID=1 JobID=2")
    command = shlex.join([sys.executable, "-m", "twinshutter"])
    assert (
        twinshutter(
            "farm", job, "--to", "deadline", "--submit", "--frames", "3-8,20", "--chunk-size", 4, "--command", command
        )[0]
        == 0
    )
    job.unlink()  # what was submitted does not follow it
    words = called.read_text().splitlines()
    assert words[:3] == ["-SubmitMultipleJobs", "-dependent", "-job"]
    for files in words[3:5], words[6:8]:
        info, plugin = (dict(line.split("=", 1) for line in Path(path).read_text().splitlines()) for path in files)
        for task in range(1, int(info["Frames"].rpartition("-")[2]) + 1):
            line = plugin["Arguments"].replace("<QUOTE>", '"').replace("<STARTFRAME>", str(task))
            arguments = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)]
            said = subprocess.run([plugin["Executable"], *arguments], capture_output=True, text=True, check=True).stdout
            assert ("Progress: 100%" in said) == ("render" in info["Name"])
    assert_same_frames(frames_in(folder / "out"), {number: single_run[number] for number in (*range(3, 9), 20)})


@pytest.mark.parametrize("name", ["a\nPreJobScript=x", "<STARTFRAME>"])
def test_text_that_deadline_would_obey_is_refused(job, twinshutter, name):
    assert twinshutter("farm", job, "--to", "deadline", "--name", name)[0] == 2


def test_a_missing_source_is_found_before_anything_is_submitted(job, folder, twinshutter):
    (folder / "in/plate.0004.exr").unlink()
    code, _, [line] = twinshutter("farm", job, "--to", "openjd")
    assert (code, "plate.0004.exr is missing" in line) == (3, True)
    assert not (folder / "shot-openjd").exists()


@pytest.mark.parametrize(
    ("style", "progress", "failure"),
    [
        ("openjd", "openjd_progress: 50", "openjd_fail: "),
        ("deadline", "Progress: 50%", "ERROR: "),
        ("tractor", "TR_PROGRESS 50%", "TR_EXIT_STATUS 3"),
        ("json", '{"event": "frame", "frame": 1, "path": ', '{"event": "error", "message": '),
    ],
)
def test_progress_and_failure_in_each_farms_words(job, twinshutter, style, progress, failure):
    lines = twinshutter("retime", job, "--frames", "1-2", "--progress", style)[1].splitlines()
    assert lines[0].startswith(progress)
    assert style != "json" or [json.loads(line)["event"] for line in lines] == ["frame", "frame", "done"]
    assert twinshutter("retime", job, "--frames", "999", "--progress", style)[1].splitlines()[-1].startswith(failure)


def test_the_rez_package_has_our_version_and_puts_no_python_on_the_path(monkeypatch):
    monkeypatch.chdir(ROOT)
    environment = SimpleNamespace(PATH=[], OFX_PLUGIN_PATH=[], NUKE_PATH=[])
    package = runpy.run_path("package.py", {"early": lambda: lambda function: function(), "env": environment})
    package["commands"]()
    assert (package["version"], environment.PATH) == (__version__, ["{root}/bin"])


def test_the_workers_copy_of_a_job_has_their_paths(job, folder, twinshutter):
    assert twinshutter("farm", job, "--to", "deadline", "--remap", folder, r"P:\show")[0] == 0
    [copy] = (folder / "shot-deadline").glob("job-*.json")
    assert json.loads(copy.read_text())["output"] == r"P:\show\out\out.####.exr"
    assert rf"retime P:\show\shot-deadline\{copy.name} " in copy.with_name("render_plugin_info.job").read_text()
