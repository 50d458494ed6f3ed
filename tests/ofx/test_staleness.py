"""Whatever changes upstream shows at once, and a plate that lost its interleave is never shown."""

import os

import cv2
import numpy as np
import pytest

from driver import PROFILES, Host
from footage import square_at, write_plates
from takes import plates, retimed


def fetched(reply):
    return sorted({int(line.split()[1]) for line in reply.texts["fetch"]})


@pytest.mark.parametrize("changed", [2, 3, 4, 5])
def test_one_changed_pixel_of_any_frame_that_is_read_shows(node, tmp_path, changed):
    frames = plates("plain")
    before = node.connect(frames).render(6).picture
    frames[changed - 1] = np.roll(frames[changed - 1], 1, axis=1) if changed in (2, 5) else frames[changed - 1].copy()
    frames[changed - 1][-1, -1, -1] += 0.5
    node.replace(changed, frames[changed - 1])
    after = node.render(6).picture
    np.testing.assert_array_equal(after, retimed(frames, tmp_path, "--speed", "0.5")[6])
    assert (after != before).any()


def test_a_change_to_a_frame_that_only_calibration_reads_shows(node, tmp_path):
    frames = plates("columns")
    before = node.connect(frames).set(plate_shutter=120).render(2).picture
    for number in 5, 7:
        frames[number - 1][:, 1::2] *= 0.97
        node.replace(number, frames[number - 1])
    after = node.render(2).picture
    np.testing.assert_array_equal(after, retimed(frames, tmp_path, "--speed", "0.5", "--plate-shutter", "120")[2])
    assert (after != before).any()


def test_a_file_that_is_written_again_shows(node, tmp_path):
    frames = plates("plain")
    node.set(plate=write_plates(tmp_path / "plate", frames)).output_as(3, "float32").render(6)
    path = tmp_path / "plate/plate.0003.exr"
    write_plates(tmp_path, [0.9 * frames[2]], 3)
    times = path.stat()
    path.write_bytes((tmp_path / path.name).read_bytes())
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    np.testing.assert_array_equal(node.render(6).picture, retimed(tmp_path / "plate", tmp_path, "--speed", "0.5")[6])


def test_analyse_stores_the_calibration_for_another_machine(node, program):
    frames = plates("columns", 16)
    before = node.connect(frames).render(2)
    assert max(fetched(before)) == 15
    node.press("analyse")
    stored = node.get("calibration")
    assert not set(stored) & set('[]{}$\\" ')
    with Host(program, PROFILES["natron"]) as other:
        after = other.new_node().connect(frames).set(calibration=stored).render(2)
    np.testing.assert_array_equal(after.picture, before.picture)
    assert fetched(after) == [1, 2, 3]
    assert after.texts["needed"] == ["1\t3"]
    assert max(fetched(node.set(plate_shutter=90).render(2))) > 3  # it was measured under other settings


def test_repeats_are_replaced_from_what_analyse_stored(node, tmp_path):
    frames = [np.float32(square_at(time)) for time in (0, 1, 2, 2, 4, 5, 6, 7)]
    node.connect(frames).set(repeats="replace", speed_curve=1)
    assert "Press Analyse" in node.render(4).texts["message"][0]
    node.press("analyse")
    np.testing.assert_array_equal(node.render(4).picture, retimed(frames, tmp_path, "--repeats", "replace")[4])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda frame: np.roll(frame, 1, axis=1),
        lambda frame: cv2.blur(frame, (2, 1)),
        lambda frame: 0.85 * frame + 0.15 * np.roll(frame, 1, axis=1),
        lambda frame: np.sqrt(frame),
    ],
)
def test_a_plate_spoilt_after_analyse_is_an_error(node, spoil):
    node.connect(plates("columns")).press("analyse")
    node.replace(4, spoil(plates("columns")[3]))
    reply = node.render(6)
    assert "Frame 4 does not alternate" in reply.texts["message"][0]
    assert not reply.pictures


def test_a_dual_plate_after_an_ordinary_one_was_analysed_is_an_error(node):
    node.connect(plates("plain")).press("analyse")
    assert "Press Analyse" in node.connect(plates("columns")).render(6).texts["message"][0]


@pytest.mark.parametrize(("scale", "analysed"), [(0.5, True), (0.75, True), (0.75, False)])
def test_a_rescaled_dual_plate_is_an_error_and_never_a_picture(hosts, scale, analysed):
    node = hosts("resolve").new_node().connect(plates("columns"))
    if analysed:
        node.press("analyse")
    node.connect([cv2.resize(frame, None, fx=scale, fy=scale) for frame in plates("columns")], scale=scale)
    reply = node.render(6, scale=scale)
    assert "resized" in reply.texts["message"][0]
    assert not reply.pictures[0].any()  # this host shows a failed render's buffer
    assert not node.render(6, scale=scale).texts["message"]  # its messages are dialogs


def test_a_small_cache_changes_no_pixel(program, tmp_path):
    wanted = retimed(plates("columns"), tmp_path, "--speed", "0.5")
    with Host(program, PROFILES["nuke"], environment={"TWINSHUTTER_CACHE": "1M"}) as host:
        node = host.new_node().connect(plates("columns"))
        for number in 2, 14, 2, 8:
            np.testing.assert_array_equal(node.render(number).picture, wanted[number])
