"""The real plug-in and engine, in our own host, against the command line."""

from fractions import Fraction

import cv2
import numpy as np
import pytest

from driver import PROFILES
from footage import square_at, square_mask, write_plates
from raw_footage import mosaic, write_dng
from takes import COUNT, plates, retimed, with_alpha

RAMP = "{curve L x1 1 x7 0.25}"  # as below
SPEED = [(1, 1, -1 / 8, 0, 0), (7, 0.25, 0, 0, 0)]
ITS_INTEGRAL = [(1, 1, 1, -1 / 16, 0), (7, 4.75, 0.25, 0, 0)]


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    made = {}

    def reference(kind, *flags):
        if (kind, flags) not in made:
            made[kind, flags] = retimed(plates(kind), tmp_path_factory.mktemp("cli"), *flags)
        return made[kind, flags]

    return reference


def rgba(kind):
    return list(map(with_alpha, plates(kind)))


@pytest.mark.parametrize("ramp", [False, True])
@pytest.mark.parametrize("kind", ["columns", "rows", "plain"])
@pytest.mark.parametrize("profile", PROFILES)
def test_every_host_gets_the_command_lines_pixels(hosts, references, profile, kind, ramp):
    node = hosts(profile).new_node().connect(rgba(kind))
    if "SourceTime" in node.parameters:
        node.set(SourceTime=ITS_INTEGRAL if ramp else [(1, 1, 0.25, 0, 0)])
    else:
        node.set(speed_curve=SPEED if ramp else 0.25)
    wanted = references(kind, *(("--speed-curve", RAMP) if ramp else ("--speed", "0.25")))
    for number in 1, 2, 5, 12, max(wanted):
        np.testing.assert_array_equal(node.render(number).picture, with_alpha(wanted[number]))
    if PROFILES[profile].context == "General":
        assert node.domain() == range(1, max(wanted) + 1)


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        ({"speed_curve": 0.1}, ["--speed", "0.1"]),
        ({"speed_curve": -1 / 3}, ["--speed", "-1/3"]),
        ({"speed_curve": [(1, 0.5, 0, 0, 0), (4, 0.25, 0, 0, 0)]}, ["--speed-curve", "{curve K x1 0.5 x4 0.25}"]),
        (
            {"speed_curve": [(1, 1, 0, -1.5 / 64, 1 / 512), (9, 0.5, 0, 0, 0)]},
            ["--speed-curve", "{curve x1 1 s0 x9 0.5 s0}"],
        ),
        ({"timing": "Input speed", "input_speed_curve": SPEED}, ["--input-speed-curve", RAMP]),
        ({"timing": "Frame", "frame_curve": [(1, 7, -0.5, 0, 0)]}, ["--frame-curve", "{curve L x1 7 x11 2}"]),
        (
            {"reverse": 1, "start_frame": "4", "input_range": "2-7"},
            ["--speed", "0.5", "--reverse", "--start-frame", "4", "--input-range", "2-7"],
        ),
        (
            {"shutter": 180, "texture": "smooth", "cuts": "4"},
            ["--speed", "0.5", "--shutter", "180", "--texture", "smooth", "--cuts", "4"],
        ),
        ({"quality": "draft", "colorspace": "srgb"}, ["--speed", "0.5", "--quality", "draft", "--colorspace", "srgb"]),
    ],
)
@pytest.mark.parametrize("profile", ["natron", "nuke"])
def test_parameters_mean_what_their_flags_do(hosts, references, profile, values, flags):
    node, wanted = hosts(profile).new_node().connect(rgba("plain")).set(**values), references("plain", *flags)
    for number in 4, 6, 11:
        # Through 32 bits, a curve's values are only nearly the same.
        np.testing.assert_allclose(
            node.render(number).picture[..., :3], wanted[number], atol=2e-3 * (profile == "nuke")
        )
    assert node.domain() in (None, range(min(wanted), max(wanted) + 1))


@pytest.mark.parametrize(
    ("profile", "kind", "channels"),
    [(name, kind, count) for name, profile in PROFILES.items() for kind in profile.types for count in profile.channels],
)
def test_every_depth_and_set_of_components(hosts, tmp_path, profile, kind, channels):
    top = np.iinfo(kind).max if kind.startswith("u") else 1
    stored = [
        (np.dstack([f, f[..., 1]])[..., -1 if channels == 1 else 0 :][..., :channels] * top).astype(kind)
        for f in plates("plain", 3)
    ]
    node = hosts(profile).new_node().connect(stored).set(quality="draft")
    if "SourceTime" in node.parameters:
        node.set(SourceTime=1.5)
    wanted = retimed(
        [np.float32(frame) / np.float32(top) for frame in stored], tmp_path, "--speed", "0.5", "--quality", "draft"
    )[2]
    found = node.render(2).picture
    assert found.dtype == kind
    np.testing.assert_allclose(found / top, wanted, atol={"float32": 0, "float16": 5e-4}.get(kind, 0.501 / top))


def test_the_other_inputs_mean_what_their_flags_do(node, tmp_path):
    long = [(2 * frame).clip(max=1) for frame in plates("plain")]
    short, mattes = (
        [frame / 2 for frame in plates("plain")],
        [np.float32(square_mask(n))[..., None] for n in range(COUNT)],
    )
    pictures = [np.sqrt(frame) for frame in plates("plain")]
    node.connect(short).connect(long, "Long").connect(mattes, "Matte").connect(pictures, "Motion")
    flags = [("--long", long), ("--matte", mattes), ("--motion-source", pictures)]
    words = [word for flag, frames in flags for word in (flag, write_plates(tmp_path / flag, frames))]
    np.testing.assert_array_equal(node.render(6).picture, retimed(short, tmp_path, "--speed", "0.5", *words)[6])


@pytest.mark.parametrize(
    ("show", "extra", "channels"),
    [
        ("vectors", "vectors", ["forward.u", "forward.v", "backward.u", "backward.v"]),
        ("STMaps", "stmaps", ["stmap_a.u", "stmap_a.v", "stmap_b.u", "stmap_b.v"]),
        ("STMap weight", "stmaps", ["stmap_mix.weight"] * 4),
        ("confidence", "confidence", ["confidence.mask"] * 4),
    ],
)
def test_the_other_outputs_are_the_extras(node, show, extra, channels):
    from twinshutter import Retimer, Settings

    wanted = Retimer(plates("columns"), Settings(speed=0.5, extras=extra)).frame(6)
    found = node.connect(rgba("columns")).set(show=show).render(6).picture
    np.testing.assert_array_equal(found, np.dstack([wanted.channel(name) for name in channels]))


def test_the_exposures_and_the_stmaps_frames(node):
    node.connect(rgba("columns"))
    plate, truth = plates("columns")[2], 2 * square_at(2)
    short, long = (node.set(show=f"{name} exposure").render(5).picture[..., :3] for name in ("short", "long"))
    np.testing.assert_allclose(short[:, 1::2], plate[:, 1::2], atol=1e-3)
    np.testing.assert_allclose(long[:, ::2], plate[:, ::2], atol=1e-3)
    assert np.abs(4 * short - truth).mean() < 0.02
    assert (node.set(show="STMap frames").render(6).picture == (3, 4, 3.5, 1)).all()


def test_windows_pixel_aspect_and_a_part_of_the_frame(node, references):
    wanted = references("rows", "--speed", "0.25")[6]
    node.connect(plates("rows"), aspect=2).set(speed_curve=0.25)
    for number, frame in enumerate(plates("rows"), 1):
        node.replace(number, frame, aspect=2, corner=(-7, 3))
    whole = node.render(6)
    assert whole.bounds[0] == (-7, 3, 121, 99)
    np.testing.assert_array_equal(whole.picture, wanted)
    part = node.render(6, window=(13, 13, 43, 33)).picture.copy()
    np.testing.assert_array_equal(part[66:86, 20:50], wanted[66:86, 20:50])
    part[66:86, 20:50] = part[0, 0, 0]
    assert np.ptp(part) == 0


def test_a_growing_bounding_box_stays_aligned(node):
    frames = [np.pad(frame, ((n, 0), (2 * n, 0), (0, 0))) for n, frame in enumerate(plates("plain"))]
    node.connect(frames)
    for n, frame in enumerate(frames):
        node.replace(n + 1, frame, corner=(-2 * n, 0))
    reply = node.render(6)
    assert reply.bounds[0] == (-8, 0, 128, 100)
    assert np.abs(reply.picture[4:, 8:] - square_at(2.5))[8:-8, 8:-8].mean() < 3e-3  # a pixel off gives over 1e-2


def halved(frame):
    return cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("profile", ["nuke", "vegas"])
def test_an_ordinary_plate_works_at_a_render_scale(hosts, profile):
    node = hosts(profile).new_node().connect(list(map(halved, rgba("plain"))), scale=0.5)
    assert np.abs(node.render(6, scale=0.5).picture[..., :3] - halved(square_at(2.5))).mean() < 2e-3


@pytest.mark.parametrize("first", [1, 1001])
def test_the_plates_own_files_serve_a_proxy_and_a_thumbnail(node, tmp_path, references, first):
    folder = tmp_path / "é [a] $b 5% 'c'"
    write_plates(folder, plates("columns"), first)
    wanted = references("columns", "--speed", "0.25")[6]
    node.connect(list(map(halved, rgba("columns"))), scale=0.5).set(
        speed_curve=0.25, plate=folder / f"plate.{first + 2:04d}.exr"
    )
    np.testing.assert_array_equal(node.render(6).picture, with_alpha(wanted))
    for options in {"scale": 0.5}, {"shrink": 0.5}:
        reply = node.render(6, **options)
        np.testing.assert_allclose(reply.picture[..., :3], halved(wanted), atol=1e-6)
        assert not reply.texts["fetch"]


def test_camera_raw_is_fitted_to_the_hosts_frame(node, tmp_path):
    (tmp_path / "raw").mkdir()
    for number in range(3):
        write_dng(tmp_path / f"raw/take_{number + 1:06d}.dng", mosaic(square_at(number), "GRBG", 256), (1, 1, 1))
    node.connect([np.zeros((48, 96, 4), np.float32)] * 3, first=0).set(plate=tmp_path / "raw")
    found = node.render(1).picture
    wanted = retimed(tmp_path / "raw", tmp_path, "--speed", "0.5", "--depth", "float")[2]
    np.testing.assert_allclose(found[:, 16:80, :3], halved(wanted), atol=1e-6)
    assert not found[:, :16, :3].any()


def test_a_fractional_time_and_a_node_after_a_node(hosts, references):
    first = hosts("natron").new_node().connect(rgba("plain"))
    wanted = references("plain", "--speed", "0.25")[6]
    np.testing.assert_array_equal(first.render(float(Fraction(7, 2))).picture[..., :3], wanted)
    second = hosts("natron").new_node().follow(first, first.domain())
    assert np.abs(second.render(6).picture[..., :3] - square_at(1.25)).mean() < 2e-3


def test_concurrent_renders_of_several_nodes(hosts, references):
    host = hosts("flame")
    nodes = {kind: host.new_node().connect(rgba(kind)).set(speed_curve=0.25) for kind in ("columns", "plain")}
    jobs = [(kind, number) for number in (2, 19, 3, 11, 12, 27) for kind in nodes]
    reply = host.render_at_once((nodes[kind], number) for kind, number in jobs)
    for index, (kind, number) in enumerate(jobs):
        np.testing.assert_array_equal(reply.pictures[index][..., :3], references(kind, "--speed", "0.25")[number])
    assert len(host.engines) == 1
