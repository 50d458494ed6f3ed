"""Whatever our own parsers are given, they give a result or one of our errors."""

import io
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from footage import write_plates
from takes import plates
from twinshutter import Job, Retimer, Settings, TwinshutterError
from twinshutter.bridge.actions import parse_request
from twinshutter.bridge.node import Node
from twinshutter.hosts.parameters import PARAMETERS
from twinshutter.hosts.protocol import ProtocolError, encoded, packed, read_message
from twinshutter.render.settings import CURVES, TABLE
from twinshutter.timing.frame_list import format_frames, parse_frames

QUICK = settings(
    max_examples=300, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
NUMBERS = [
    "0",
    "1",
    "2",
    "-1",
    "0.5",
    "7",
    "1e9",
    "-1e99",
    "1e-99",
    "1/0",
    "1/3",
    "nan",
    "inf",
    "999999999",
    "٣",
    "²",
    "1,5",
    "50%",
]
FRAMES = np.zeros((4, 2, 2), np.float32)


def made_of(*words, joints=("", " ")):
    pieces = st.sampled_from([*words, *NUMBERS]) | st.text(max_size=2)
    return st.lists(st.tuples(pieces, st.sampled_from(joints)).map("".join), max_size=12).map("".join)


NUKE_CURVES = made_of(*"KLSRCkl", *(letter + number for letter in "xstuv" for number in NUMBERS[:9]), joints=" ").map(
    "{{curve {}}}".format
)
TABLES = made_of("frame", "speed", '"', "#", joints=("\n", ",", ";", "\t", "\r\n", " "))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.sampled_from(NUMBERS),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)


@settings(QUICK, max_examples=600)
@given(st.sampled_from(CURVES), NUKE_CURVES | TABLES)
def test_curves(tmp_path, setting, text):
    (tmp_path / "curve.txt").write_text(text, encoding="utf-8", errors="replace")
    with suppress(TwinshutterError):
        timing = Retimer(FRAMES, Settings(quality="draft", **{setting.name: tmp_path / "curve.txt"})).timing
        assert timing.source_time(timing.frames[-1]).denominator > 0


@QUICK
@given(made_of(*"-x,;:", "--"))
def test_frame_ranges(text):
    with suppress(ValueError):
        frames = parse_frames(text)
        assert parse_frames(format_frames(frames)) == tuple(sorted(frames))


@settings(QUICK, max_examples=1000)
@given(st.sampled_from(TABLE), made_of(*"-x,/=G", "auto", "data"))
def test_settings(setting, text):
    with suppress(TwinshutterError):
        value = getattr(Settings(**{setting.name: text}), setting.name)
        assert setting.kind.read(setting.text(value)) is not None


@settings(QUICK, max_examples=60)
@given(st.integers(1, 6), st.integers(1, 6), st.sampled_from([0, 0, 0, 256, 1, -1, 255]), st.randoms())
def test_raw12(tmp_path, pairs, height, excess, random):
    for number in 1, 2:
        (tmp_path / f"a.{number}.raw12").write_bytes(random.randbytes(3 * pairs * height + excess))
    with suppress(TwinshutterError):
        frame = Retimer(tmp_path / "a.#.raw12", Settings(raw_size=(2 * pairs, height), quality="draft")).frame_at(1.5)
        assert excess in (0, 256)
        assert np.isfinite(frame.pixels).all()


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    folder = tmp_path_factory.mktemp("show")
    write_plates(folder / "in", plates("columns"))
    return folder


@QUICK
@given(st.data())
def test_job_files(show, data):
    owner = document = json.loads((Path(__file__).parent / "farm/version-1.json").read_text())
    while True:
        key = data.draw(
            st.sampled_from([*owner, *(["speed", "frames", "chunk", "long", "cfa"] if "quality" in owner else [])])
        )
        if not isinstance(owner.get(key), dict) or not data.draw(st.integers(0, 5)):
            break
        owner = owner[key]
    owner[key] = data.draw(JSON)
    text = json.dumps(document)
    (show / "job.json").write_text(text[: data.draw(st.sampled_from([None] * 9 + [len(text) // 2]))])
    with suppress(TwinshutterError):
        assert list(Job.load(show / "job.json", {"/show": str(show)}, frames=4, chunk="1/1").plan())


@QUICK
@given(
    st.lists(st.binary(max_size=9), min_size=1, max_size=4),
    st.integers(0, 40),
    st.binary(max_size=4),
    st.integers(0, 4),
)
def test_the_bridges_messages(fields, place, junk, lost):
    whole = encoded(7, fields)
    assert read_message(io.BytesIO(whole).read) == (7, fields)
    with suppress(ProtocolError, EOFError):
        assert read_message(io.BytesIO(whole[:place] + junk + whole[place + lost :]).read)[1]


@QUICK
@given(
    st.dictionaries(
        st.sampled_from([*PARAMETERS, "unknown"]),
        st.binary(max_size=9) | st.floats().map(lambda x: packed([x])),
        max_size=3,
    ),
    st.lists(st.floats() | st.floats(0.1, 9), min_size=3, max_size=4),
    st.lists(st.floats() | st.floats(-2, 2), min_size=1, max_size=5),
)
def test_the_bridges_requests(values, numbers, samples):
    fields = [
        b"render",
        packed(numbers),
        b"timing",
        packed([0]),
        *(part for name, value in values.items() for part in (name.encode(), value)),
    ]
    with suppress(ProtocolError, TwinshutterError):
        _, (time, *_), parsed = parse_request(fields)
        node = Node(parsed, lambda name, frames: np.resize(samples, 4 * min(len(frames), 256)))
        node.survey(range(1, 5))
        assert isinstance(node.settings(range(1, 5), time, time), Settings)
