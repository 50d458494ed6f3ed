import json

import cv2
import pytest

from footage import interleaved, square_at, texture, write_plates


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


def test_the_measured_ratio_beats_exposure_times_in_the_metadata(twinshutter, tmp_path):
    short = write_plates(tmp_path / "short", [square_at(0) / 14] * 2, metadata={"ExposureTime": 1 / 800})
    long = write_plates(tmp_path / "long", [square_at(0)] * 2, metadata={"ExposureTime": 16 / 800})
    report = json.loads(twinshutter("inspect", short, "--long", long, "--json")[1])
    assert report["ratio"] == pytest.approx(14, rel=0.005)


def test_a_resized_plate_is_refused_by_name(twinshutter, tmp_path):
    resized = write_plates(tmp_path, [cv2.resize(interleaved(square_at(0)), None, fx=1.5, fy=1.5)])
    code, _, [line] = twinshutter("inspect", resized)
    assert code == 3
    assert "plate.####.exr" in line
    assert "was resized" in line


@pytest.mark.parametrize(("shifts", "expected"), [((0, 6, 12), "easy"), ((0, 14, 0), "extreme"), ((0, 6), None)])
def test_the_class_of_motion(twinshutter, tmp_path, shifts, expected):
    ground = cv2.resize(texture(0, 48, 80), None, fx=3, fy=3)
    plates = write_plates(tmp_path, [interleaved(ground[:, shift : shift + 192]) for shift in shifts])
    _, text, _ = twinshutter("inspect", plates, "--plate-shutter", 120)
    rows = dict(line.split()[:2] for line in text.splitlines())
    assert rows.get("motion") == expected


def test_a_gap_in_the_middle_leaves_the_motion_unknown(twinshutter, tmp_path):
    plates = write_plates(tmp_path, map(square_at, range(9)))
    (tmp_path / "plate.0004.exr").unlink()
    report = json.loads(twinshutter("inspect", plates, "--json")[1])
    assert (report["missing"], report["nonuniformity"]) == ([4], None)


def test_a_scan_lists_cuts_and_repeats(twinshutter, tmp_path):
    source = write_plates(tmp_path, [*map(square_at, (0, 1, 1, 2, 3)), texture(9, 96, 128)])
    report = json.loads(twinshutter("inspect", source, "--scan", "--json")[1])
    assert (report["cuts"], report["repeats"]) == ([6], [3])
