import json

import pytest

from twinshutter.errors import InputError
from twinshutter.sensor.model import Layout, Noise, Sensor, exposures_by_time
from twinshutter.sensor.profile import from_json, to_json

SENSOR = Sensor(Layout("rows", 2, (0, 3)), *exposures_by_time(14.1, 360), "GBRG", -0.01, Noise(1e-4, 1e-3))


@pytest.mark.parametrize("sensor", [Sensor(), SENSOR])
def test_a_profile_reads_back_exactly(sensor):
    assert from_json(to_json(sensor)) == sensor


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "format"),
        ({"ratio": 4}, "exactly"),
        ({"cfa": "RGGG"}, "cfa"),
        ({"black_offset": float("nan")}, "black_offset"),
        ({"black_offset": 10**400}, "too large"),
        ({"layout": {"pattern": ["rows"], "width": 1, "phase": [0, 0]}}, "layout.pattern"),
        ({"layout": {"pattern": "rows", "width": 3, "phase": [0, 0]}}, "layout.width"),
        ({"layout": {"pattern": "rows", "width": 1, "phase": [0.5, 0]}}, "layout.phase"),
        ({"short": {"start": 0, "end": -0.1, "gain": 0.25}}, "short.end"),
        ({"short": {"start": 0, "end": 0, "gain": 1}}, "above short.gain"),
        ({"long_noise": {"shot": -1, "read": 0}}, "long_noise.shot"),
        ({"long_noise": None}, "long_noise"),
    ],
)
def test_a_wrong_entry_is_named(change, cause):
    with pytest.raises(InputError, match=cause):
        from_json(json.dumps(json.loads(to_json(SENSOR)) | change))


@pytest.mark.parametrize("text", ["", "[]", to_json(SENSOR)[:80]])
def test_other_text_is_refused(text):
    with pytest.raises(InputError, match="not a usable sensor profile"):
        from_json(text)
