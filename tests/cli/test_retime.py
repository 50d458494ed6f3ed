from unittest.mock import ANY

import numpy as np
import pytest

from footage import names_in, read_pixels, square_at, write_moving_square, write_plates
from twinshutter.io.image import read_header


@pytest.fixture
def plates(tmp_path):
    write_moving_square(tmp_path / "in", 3)
    return tmp_path / "in" / "plate.####.exr"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out" / "out.####.exr"


@pytest.fixture
def refusal(twinshutter, out):
    """Returns the one line that a failing command prints, having checked that it wrote nothing."""

    def command(expected_code, *arguments):
        before = names_in(out.parent)
        code, printed, [line] = twinshutter("retime", *arguments)
        assert (code, printed, names_in(out.parent)) == (expected_code, "", before), line
        return line

    return command


@pytest.mark.parametrize(
    ("first", "token", "names"),
    [
        (0, "####", ["0000", "0001", "0002"]),
        (-5, "%04d", ["-005", "-004", "-003"]),
        (9999, "$F4", ["9999", "10000", "10001"]),
        (9, "#", ["9", "10", "11"]),
    ],
)
def test_numbering(twinshutter, tmp_path, first, token, names):
    folder = tmp_path / 'Zoë\'s "shot" [$1] 100%'
    write_moving_square(folder, 2, first=first, name="a.{}.exr" if token == "#" else "a.{:04d}.exr")
    code, _, errors = twinshutter("retime", folder / f"a.{token}.exr", folder / f"b.{token}.exr", "--speed", "50%")
    assert (code, errors) == (0, [])
    assert {path.name for path in folder.glob("b.*")} == {f"b.{name}.exr" for name in names}
    np.testing.assert_array_equal(read_pixels(folder / f"b.{names[2]}.exr"), square_at(1))


def test_24_frames_at_24_give_60_at_60(twinshutter, tmp_path, out):
    source = write_plates(tmp_path / "in", [np.zeros((8, 8))] * 24, metadata={"FramesPerSecond": (24, 1)})
    assert twinshutter("retime", source, out, "--fps", 60)[0] == 0
    headers = [read_header(out.parent / name).metadata for name in names_in(out.parent)]
    times = [header["twinshutter:sourceTime"] for header in headers]
    assert (len(times), times[:3], times[-3:]) == (60, ["1", "7/5", "9/5"], ["119/5", "24", "24"])
    assert headers[0]["FramesPerSecond"] == (60, 1)


def test_backwards_and_only_some_frames(twinshutter, plates, out):
    _, _, errors = twinshutter("retime", plates, out, "--speed", "-1/2", "--frames", "1,5", "--progress", "plain")
    assert [line.split()[1] for line in errors] == ["50%", "100%"]
    assert names_in(out.parent) == ["out.0001.exr", "out.0005.exr"]
    np.testing.assert_array_equal(read_pixels(out.parent / "out.0005.exr"), square_at(0))


def test_the_progress_bar_counts_frames(twinshutter, plates, out, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "3/3" in "".join(twinshutter("retime", plates, out, "--progress", "bar")[2])


def test_half_overflow_is_one_warning_and_never_infinite(twinshutter, tmp_path, out):
    source = write_plates(tmp_path / "in", [np.full((8, 8), 1e5)] * 2)
    code, _, [warning] = twinshutter("retime", source, out, "--speed", 0.5, "--depth", "half")
    assert code == 0
    assert "out.0001.exr" in warning
    assert "--depth float" in warning
    assert all((read_pixels(path) == 65504).all() for path in out.parent.iterdir())


def test_non_finite_pixels_are_one_warning(twinshutter, tmp_path, out):
    images = np.stack([square_at(0), square_at(1)])
    images[:, 10, 10], images[:, 50, 30] = np.nan, np.inf
    code, _, [warning] = twinshutter("retime", write_plates(tmp_path / "in", images), out, "--speed", 0.5)
    assert code == 0
    assert "plate.0001.exr holds NaN" in warning
    assert np.isfinite(read_pixels(out.parent / "out.0002.exr")).all()


def test_too_few_source_frames_are_named_first(refusal, plates, out):
    line = refusal(3, plates, out, "--speed", "-150%", "--frames", "1-4")
    assert "output frames 3-4 need source frames -2-0" in line


def test_a_missing_frame_stops_only_the_jobs_that_need_it(twinshutter, refusal, tmp_path, out):
    source = write_moving_square(tmp_path / "in", 12)
    (tmp_path / "in" / "plate.0009.exr").unlink()
    assert "plate.0009.exr is missing; output frames 14,16-18,20 need it" in refusal(3, source, out, "--speed", 0.5)
    assert twinshutter("retime", source, out, "--speed", 0.5, "--frames", "1-8")[0] == 0


@pytest.mark.parametrize("kept", [0, 100, -100])
def test_a_truncated_frame(refusal, tmp_path, out, kept):
    source, path = write_moving_square(tmp_path / "in", 12), tmp_path / "in" / "plate.0012.exr"
    path.write_bytes(path.read_bytes()[:kept])
    assert "damaged" in refusal(3, source, out).partition("plate.0012.exr")[2]


@pytest.mark.parametrize(("shape", "cause"), [((96, 64, 3), "is 64x96"), ((96, 128, 4), "has the channels R, G, B, A")])
def test_an_odd_frame(refusal, plates, out, shape, cause):
    write_plates(plates.parent, [np.zeros(shape)], first=4)
    assert f"plate.0004.exr {cause}, but plate.0001.exr" in refusal(3, plates, out)


@pytest.mark.parametrize("name", ["gone.####.exr", "gone.mov", "gone/a.####.exr"])
def test_no_source(refusal, tmp_path, out, name):
    assert "gone" in refusal(3, tmp_path / name, out)


@pytest.mark.parametrize(
    "flags",
    [
        ("--quality", "superb"),
        ("--compression", "lzw"),
        ("--colorspace", "mauve"),
        ("--sped", "1"),
        ("--speed", "0"),
        ("--speed", "1e-9"),
        ("--frames", "1-10:5"),
        ("--fps", "60"),
    ],
)
def test_bad_flags(refusal, plates, out, flags):
    assert flags[0] in refusal(2, plates, out, *flags)


@pytest.mark.parametrize("name", ["out.exr", "out.####.png", "out.mov"])
def test_the_output_must_be_an_exr_sequence(refusal, plates, out, name):
    assert "out.####.exr" in refusal(2, plates, out.with_name(name))


def test_an_unwritable_folder(refusal, plates, tmp_path):
    (tmp_path / "file").touch()
    assert "file cannot be written to" in refusal(4, plates, tmp_path / "file" / "out.####.exr")


def test_a_source_is_never_overwritten(refusal, plates, tmp_path):
    (tmp_path / "alias").symlink_to(plates.parent)
    (tmp_path / "link.2.exr").hardlink_to(plates.with_name("plate.0003.exr"))
    for output in (plates, plates.with_name("plate.%d.exr"), tmp_path / "alias" / plates.name, tmp_path / "link.#.exr"):
        assert "never overwritten" in refusal(2, plates, output, "--overwrite")
    long = write_moving_square(tmp_path / "long", 3)
    assert "never overwritten" in refusal(2, plates, f"{long}/{plates.name}", "--long", long, "--overwrite")


def test_only_our_own_renders_are_replaced_unasked(twinshutter, refusal, plates, out):
    write_plates(out.parent, [np.zeros((2, 2))], first=3, name="out.{:04d}.exr")
    assert "out.0003.exr exists" in refusal(4, plates, out)
    assert twinshutter("retime", plates, out, "--overwrite")[0] == 0
    assert twinshutter("retime", plates, out, "--speed", -1)[0] == 0
    np.testing.assert_array_equal(read_pixels(out.parent / "out.0003.exr"), square_at(0))


def test_frames_left_from_a_longer_render_are_named_and_kept(twinshutter, plates, out):
    twinshutter("retime", plates, out, "--speed", 0.5)
    assert twinshutter("retime", plates, out, "--speed", 0.5, "--frames", 2)[2] == []
    code, _, [warning] = twinshutter("retime", plates, out)
    assert (code, len(names_in(out.parent))) == (0, 5)
    assert "frames 4-5" in warning


def test_flags_may_stand_between_the_input_and_the_output(twinshutter, tmp_path):
    source = write_moving_square(tmp_path / "in", 2)
    assert "Wrote 3 frames" in twinshutter("retime", source, "--speed", "0.5", tmp_path / "out.#.exr")[1]
    assert twinshutter("retime", source, "--speed", "0.5")[::2] == (2, [ANY])
