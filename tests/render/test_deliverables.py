"""The output's colour space, the review movie and the report."""

import re

import av
import numpy as np
import pytest

from footage import named, square_at, texture, write_layers, write_plates
from twinshutter import Job, OutputError, Retimer, Settings
from twinshutter.cli.main import run
from twinshutter.io.image import read_header

STUDIO_CONFIG = """ocio_profile_version: 2
roles: {default: shop_linear, scene_linear: shop_linear, compositing_log: shop_curve}
displays: {desk: [!<View> {name: plain, colorspace: shop_curve}]}
colorspaces:
  - !<ColorSpace> {name: shop_linear}
  - !<ColorSpace> {name: shop_curve, to_scene_reference: !<ExponentTransform> {value: [2, 2, 2, 1]}}
"""


def test_a_studio_config_works_through_roles_and_leaves_data_alone(tmp_path, monkeypatch):
    (tmp_path / "studio.ocio").write_text(STUDIO_CONFIG)
    monkeypatch.setenv("OCIO", str(tmp_path / "studio.ocio"))
    half = np.full((4, 4, 4), 0.5)
    source = write_layers(
        tmp_path / "in", [named("", "RGBZ", half) | named("N", "RGB", half) | named("spec", "RGB", half)]
    )
    decoded = Retimer(source, Settings(colorspace="compositing_log")).frame(1)
    encoded = Retimer(source, Settings(colorspace="scene_linear", output_colorspace="compositing_log")).frame(1)
    for frame, light in (decoded, 0.25), (encoded, 0.5**0.5):
        assert [frame.channel(name)[0, 0] for name in ("R", "spec.G", "Z", "N.R")] == pytest.approx(
            [light, light, 0.5, 0.5], 1e-4
        )


def test_the_output_is_converted_and_tagged(tmp_path):
    red = np.broadcast_to(np.uint8([255, 0, 0]), (4, 4, 3))
    retimer = Retimer([red], Settings(output_colorspace="ACEScg"))
    np.testing.assert_allclose(retimer.frame(1).pixels[0, 0], [0.6131, 0.0702, 0.0206], atol=1e-3)
    Job(retimer, tmp_path / "o.#.exr").run()
    assert read_header(tmp_path / "o.1.exr").colorspace == "lin_ap1_scene"


def test_a_review_movie_shows_the_frames_through_a_view(tmp_path):
    settings = Settings(
        speed=0.5, fps_in=25, review=tmp_path / "review.mp4", display="sRGB - Display", view="Un-tone-mapped"
    )
    Job(Retimer([np.full((33, 47, 3), 0.214, np.float32)] * 3, settings), tmp_path / "o.#.exr").run()
    with av.open(str(tmp_path / "review.mp4")) as movie:
        assert movie.streams.video[0].average_rate == 25
        frames = np.stack([frame.to_ndarray(format="rgb24") for frame in movie.decode(video=0)])
    assert frames.shape == (5, 34, 48, 3)
    assert np.abs(frames - 127.5).max() < 3


def test_the_report_leads_with_the_worst_frame_and_keeps_names_as_text(tmp_path):
    plates = [*map(square_at, range(6)), *[texture(9, 96, 128)] * 2]
    plates[3][70:, 80:] = texture(8, 26, 48)
    plates[4][70:, 80:] = 2
    source = write_plates(tmp_path / "<script>", plates)
    Job(Retimer(source, Settings(speed=0.5, report=tmp_path / "report.html")), tmp_path / "o.#.exr").run()
    page = (tmp_path / "report.html").read_text()
    assert set(re.findall(r"<b>(\d+)</b>", page)[:3]) == {"6", "8", "10"}
    assert "before source frames: 7." in page
    assert "<script" not in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))


@pytest.mark.parametrize(("flag", "name"), [("report", "a.html"), ("review", "a.mov"), ("export_timing", "a.nk")])
def test_only_our_own_companions_are_replaced(tmp_path, flag, name):
    retimer = Retimer([square_at(0)] * 2, Settings(quality="draft", **{flag: tmp_path / name}))
    for _ in range(2):
        Job(retimer, tmp_path / "o.#.exr").run()
    (tmp_path / name).write_text("someone's work")
    with pytest.raises(OutputError, match="--overwrite"):
        Job(retimer, tmp_path / "o.#.exr")


def test_a_dry_run_lists_times_and_frames_and_writes_none(tmp_path, capsys):
    source = write_plates(tmp_path, map(square_at, range(6)))
    assert run(["retime", source, str(tmp_path / "out/o.#.exr"), "--speed", "1.5", "--dry-run"]) == 0
    assert [line.split() for line in capsys.readouterr().out.splitlines()[1:3]] == [
        ["1", "1", "1"],
        ["2", "2.5", "1-4"],
    ]
    assert not (tmp_path / "out").exists()
