import json

import pytest

from footage import interleaved, square_at, write_plates


@pytest.fixture
def plates(tmp_path):
    return write_plates(tmp_path / "in", [interleaved(square_at(0), ratio=8)] * 3, first=1001)


def test_text(twinshutter, plates):
    code, text, _ = twinshutter("inspect", plates, "--plate-shutter", 120, "--ratio", 8)
    rows = {line[:15].strip(): line[15:] for line in text.splitlines()}
    expected = {"frames": "1001 to 1003", "size": "128x96", "layout": "columns", "phase": "1,0"}
    assert code == 0
    assert rows.items() >= {**expected, "ratio": "8.00, by time", "plate shutter": "120 degrees (given)"}.items()


def test_a_saved_profile_gives_the_same_report(twinshutter, plates, tmp_path):
    measured = json.loads(twinshutter("inspect", plates, "--json", "--save-profile", tmp_path / "a.json")[1])
    loaded = json.loads(twinshutter("inspect", plates, "--json", "--profile", tmp_path / "a.json")[1])
    assert measured["ratio"] == pytest.approx(8, rel=0.03)
    assert loaded == {**measured, "plate_shutter_from": "profile"}


def test_a_profile_replaces_only_a_profile(twinshutter, plates, tmp_path):
    (tmp_path / "notes.json").write_text("{}")
    save = ("inspect", plates, "--save-profile")
    assert twinshutter(*save, tmp_path / "notes.json")[0] == 4
    assert twinshutter(*save, f"{plates}/plate.1001.exr", "--overwrite")[0] == 2
    assert twinshutter(*save, tmp_path / "notes.json", "--overwrite")[0] == 0
    assert twinshutter(*save, tmp_path / "notes.json")[0] == 0
