from fractions import Fraction

import numpy as np
import pytest

from footage import square_at, write_plates
from twinshutter import Channel, Frame, Header, InputError, Job, Retimer, Settings, UsageError, Window
from twinshutter.io.writing import write_image
from twinshutter.render.pipeline import Pipeline


def square_position(pixels):
    """Where along x the inside of the square best matches, to a fraction of a pixel."""
    inside = square_at(0)[34:62, 22:50]
    errors = np.array([np.mean((pixels[34:62, left : left + 28] - inside) ** 2) for left in range(16, 40)])
    best = errors.argmin()
    before, at, after = errors[best - 1 : best + 2]
    return 10 + best + (before - after) / (2 * (before - 2 * at + after))


def test_two_frames_give_the_first_the_midpoint_and_the_second():
    retimer = Retimer([square_at(0), square_at(1)], Settings(speed=0.5))
    first, middle, last = (retimer.frame(number).pixels for number in retimer.timing.frames)
    np.testing.assert_array_equal(first, square_at(0))
    np.testing.assert_array_equal(last, square_at(1))
    assert square_position(middle) == pytest.approx(18, abs=0.1)


def test_the_callers_arrays_are_not_shared():
    arrays = np.stack([square_at(0), square_at(1)])
    pixels = Retimer(arrays, first_frame=-5).frame_at(-4).pixels
    arrays[1] = 0
    np.testing.assert_array_equal(pixels, square_at(1))
    assert not pixels.flags.writeable


@pytest.mark.parametrize("time", [0.99, Fraction(5, 2), float("nan")])
def test_a_time_outside_the_source_is_refused(time):
    with pytest.raises(InputError, match="holds times 1 to 2"):
        Retimer([square_at(0), square_at(1)]).frame_at(time)


def test_growing_data_windows_come_out_aligned(tmp_path):
    scene, display = square_at(0), Window(0, 0, 100, 70)
    windows = [Window(-8, -8, 128, 96), Window(0, 0, 112, 80), Window(-4, -2, 120, 88)][::-1]
    for number, window in enumerate(windows, 1):
        header = Header(tuple(map(Channel, "RGB")), window, display)
        write_image(tmp_path / f"a.{number}.exr", Frame(header, scene[window.within(windows[-1])]))
    retimer = Retimer(tmp_path)

    whole = retimer.frame_at(2)
    assert (whole.header.data_window, whole.header.display_window) == (windows[1], display)
    np.testing.assert_array_equal(whole.pixels, scene[8:88, 8:120])
    between = retimer.frame_at(1.5)
    assert between.header.data_window == windows[-1]
    np.testing.assert_allclose(between.pixels[30:66, 20:52], scene[30:66, 20:52], atol=0.03)


def test_metadata_is_kept_and_the_rate_rewritten(tmp_path):
    metadata = {"FramesPerSecond": (24, 1), "PixelAspectRatio": 2.0, "lens": "35 mm", "nuke/node_hash": "1f"}
    write_plates(tmp_path, [square_at(0)] * 2, channel_type="half", metadata=metadata, colorspace="lin_ap1_scene")
    header = Retimer(tmp_path, Settings(fps=59.94)).frame(2).header
    expected = {"FramesPerSecond": (60000, 1001), "PixelAspectRatio": 2.0, "lens": "35 mm"}
    assert header.metadata.items() >= {**expected, "twinshutter:sourceTime": "3501/2500"}.items()
    assert "nuke/node_hash" not in header.metadata
    assert header.colorspace == "lin_ap1_scene"


@pytest.mark.parametrize(
    ("dtype", "depth", "written"),
    [
        ("float32", "auto", "float"),
        ("float16", "auto", "half"),
        ("uint8", "auto", "half"),
        ("uint16", "auto", "float"),
        ("float32", "half", "half"),
        ("uint8", "float", "float"),
    ],
)
def test_depth(dtype, depth, written):
    assert Retimer([np.ones((4, 4), dtype)], Settings(depth=depth)).frame(1).header.channels == (Channel("Y", written),)


def test_a_change_of_rate_needs_the_source_rate():
    with pytest.raises(UsageError, match="--fps-in"):
        Retimer([square_at(0)], Settings(fps=60)).frame(1)


def test_a_speed_up_analyses_only_the_intervals_that_it_shows(tmp_path, monkeypatch):
    fitted, analysed = Pipeline.fitted, []
    monkeypatch.setattr(Pipeline, "fitted", lambda self, n, evidence: analysed.append(n) or fitted(self, n, evidence))
    Job(Retimer([square_at(n / 4) for n in range(23)], Settings(speed=5.5)), tmp_path / "out.#.exr").run()
    assert sorted(analysed) == [6, 17]
