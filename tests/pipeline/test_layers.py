"""Every channel by its meaning, and the extra outputs."""

from pathlib import Path

import cv2
import numpy as np
import OpenImageIO as oiio
import pytest

from footage import interleaved, named, read_pixels, square_at, square_mask, texture, write_layers
from twinshutter import InputError, Job, Retimer, Settings
from twinshutter.io.image import read_header
from twinshutter.render import sources

BEACHBALL = Path(__file__).parents[3] / "shared/data/formats/exr/Beachball"
IDS = np.float32([-2.7e33, 1.1e-19])  # of the square and the ground
MANIFEST = {"cryptomatte/a1b2c3d/name": "objects", "cryptomatte/a1b2c3d/manifest": '{"square": "f7051a2b"}'}
SQUARE, GROUND = np.s_[34:62, 30:50], np.s_[:20, 70:]


def layers_at(time):
    inside, beauty = square_mask(time)[..., None], square_at(time)
    cover = cv2.blur(np.float32(inside), (3, 3))
    ranks = np.dstack([np.full_like(cover, IDS[0]), cover, np.full_like(cover, IDS[1]), 1 - cover])
    ranks = np.where(cover[..., None] > 0.5, ranks, ranks[..., [2, 3, 0, 1]])
    return {
        **named("", "RGBZ", np.dstack([beauty, np.where(inside, 2.5, np.inf)])),
        **named("diffuse", "RGB", beauty - beauty**3),
        **named("specular", "RGB", beauty**3),
        **named("N", "XYZ", np.where(inside, [0.6, 0, 0.8], [0, 1, 0])),
        **named("forward", "uv", np.where(inside, [4, 0], 0)),
        **named("backward", "uv", np.where(inside, [-3, 0], 0)),
        **named("objects00", "RGBA", ranks),
    }


@pytest.fixture
def layered(tmp_path):
    return write_layers(tmp_path / "in", map(layers_at, range(4)), MANIFEST)


def planes(frame, layer, components):
    return np.dstack([frame.channel(name) for name in named(layer, components, frame.pixels)])


@pytest.mark.parametrize("settings", [{}, {"shutter": 360}, {"interpolation": "blend"}, {"quality": "best"}])
def test_each_layer_keeps_its_meaning(layered, tmp_path, settings):
    Job(Retimer(layered, Settings(speed=0.3, frames="5", **settings)), tmp_path / "out/o.#.exr").run()
    frame = Retimer(tmp_path / "out").frame(5)
    beauty, ranks = planes(frame, "", "RGB"), planes(frame, "objects00", "RGBA")
    np.testing.assert_allclose(planes(frame, "diffuse", "RGB") + planes(frame, "specular", "RGB"), beauty, atol=1e-5)
    assert set(np.unique(frame.channel("Z"))) == {2.5, np.inf}
    assert (np.isfinite(frame.channel("Z")) != square_mask(1.2)).mean() < 0.012
    np.testing.assert_allclose(np.linalg.norm(planes(frame, "N", "XYZ"), axis=2), 1, atol=1e-5)
    np.testing.assert_allclose(np.unique(frame.channel("forward.u")), [0, 1.2], atol=1e-6)
    assert set(np.unique(ranks[..., ::2][ranks[..., 1::2] > 0])) == set(IDS)
    assert (ranks[..., 1] >= ranks[..., 3]).all()
    np.testing.assert_allclose(ranks[..., 1] + ranks[..., 3], 1, atol=1e-5)
    assert (ranks[..., 1::2] * (ranks[..., ::2] == IDS[0])).sum() == pytest.approx(40 * 40, rel=0.04)
    assert MANIFEST.items() <= frame.header.metadata.items()


def test_cryptomatte_and_depth_stay_32_bit(layered):
    types = {
        channel.name: channel.type for channel in Retimer(layered, Settings(depth="half")).frame(1).header.channels
    }
    assert (types["R"], types["Z"], types["objects00.R"], types["objects00.G"]) == ("half", "float", "float", "float")


def test_played_backwards_the_vectors_swap(layered):
    frame = Retimer(layered, Settings(speed=-0.5)).frame(3)
    assert (frame.channel("forward.u")[48, 44], frame.channel("backward.u")[48, 44]) == (-1.5, 2)


def test_a_rule_overrides_a_name(layered):
    frame = Retimer(layered, Settings(channel_rules="DIFFUSE=picked")).frame_at(2.3)
    assert np.isin(frame.channel("diffuse.R"), [layers_at(n)["diffuse.R"] for n in (1, 2)]).all()


def test_large_frames_are_read_again_and_give_the_same_pixels(layered, monkeypatch):
    kept = Retimer(layered).frame_at(2.3).pixels
    monkeypatch.setattr(sources, "LARGE_FRAME", 0)
    np.testing.assert_array_equal(Retimer(layered).frame_at(2.3).pixels, kept)


def test_32_bit_integer_ids_are_exact(tmp_path):
    source = write_layers(
        tmp_path / "in", [{"id": np.where(square_mask(n), 2**32 - 5, 2**24 + 1).astype(np.uint32)} for n in (0, 1)]
    )
    Job(Retimer(source, Settings(speed=0.5)), tmp_path / "o.#.exr").run()
    assert set(np.unique(oiio.ImageInput.open(str(tmp_path / "o.2.exr")).read_image("uint"))) == {2**32 - 5, 2**24 + 1}


def test_a_deep_file_is_refused(tmp_path):
    spec = oiio.ImageSpec(4, 4, 2, "float")
    spec.channelnames, spec.deep = ("A", "Z"), True
    assert oiio.ImageBuf(spec).write(str(tmp_path / "deep.1.exr"))
    with pytest.raises(InputError, match=r"deep\.1\.exr .*deep"):
        Retimer(tmp_path)


def test_a_second_part_is_retimed_with_the_first(tmp_path):
    for number in (1, 2):
        parts = {"rgb": square_at(number - 1), "depth": np.float32(9 - 7 * square_mask(number - 1))[..., None]}
        specs = tuple(oiio.ImageSpec(128, 96, pixels.shape[2], "float") for pixels in parts.values())
        for name, spec in zip(parts, specs, strict=True):
            spec.attribute("name", name)
        output = oiio.ImageOutput.create(path := str(tmp_path / f"a.{number}.exr"))
        assert output.open(path, specs)
        assert output.write_image(parts["rgb"])
        assert output.open(path, specs[1], "AppendSubimage")
        assert output.write_image(parts["depth"])
        assert output.close()
    Job(Retimer(tmp_path, Settings(speed=0.5)), tmp_path / "out/o.#.exr").run()
    depth = oiio.ImageBuf(str(tmp_path / "out/o.2.exr"), 1, 0)
    assert depth.spec().getattribute("name") == "depth"
    assert (depth.get_pixels("float")[..., 0] != 9 - 7 * square_mask(0.5)).mean() < 0.005


@pytest.mark.skipif(not BEACHBALL.exists(), reason="needs the shared files")
def test_parts_and_views_are_kept_while_the_data_window_moves(tmp_path):
    Job(
        Retimer(BEACHBALL / "multipart.####.exr", Settings(speed=0.5, frames="2", quality="draft")),
        tmp_path / "o.#.exr",
    ).run()
    source, result = read_header(BEACHBALL / "multipart.0001.exr"), read_header(tmp_path / "o.2.exr")
    assert (result.channels, result.display_window) == (source.channels, source.display_window)
    for before, after in zip(source.parts, result.parts, strict=True):
        assert [before.metadata.get(key) for key in ("name", "view")] == [
            after.metadata.get(key) for key in ("name", "view")
        ]
        assert after.data_window | before.data_window == after.data_window


def rising(time):
    return np.ascontiguousarray(np.rot90(square_at(time)))


@pytest.mark.parametrize(("speed", "number"), [(1, 2), (0.5, 4), (0.75, 3), (-2, 2)])
def test_vectors_lead_to_the_next_output_frame_with_v_up(speed, number):
    frame = Retimer([rising(n) for n in range(5)], Settings(speed=speed, extras="vectors")).frame(number)
    np.testing.assert_allclose(planes(frame, "forward", "uv")[85, 48], [0, 4 * speed], atol=0.15)
    np.testing.assert_allclose(planes(frame, "backward", "uv")[85, 48], [0, -4 * speed], atol=0.15)
    assert np.abs(planes(frame, "forward", "uv")[:30]).max() < 0.15


def test_the_sources_own_vectors_are_not_replaced(layered):
    assert {"forward.u", "twinshutter_forward.u"} <= set(
        Retimer(layered, Settings(extras="vectors")).frame(1).header.names
    )


def test_two_stmaps_and_their_weight_rebuild_the_frame():
    plates = [rising(n) for n in range(3)]
    frame = Retimer(plates, Settings(extras="STMaps")).frame_at(2.25)
    numbers = map(int, frame.header.metadata["twinshutter:sourceFrames"].split(","))
    a, b = (
        cv2.remap(
            plates[number - 1],
            frame.channel(f"{layer}.u") * 96 - 0.5,
            (1 - frame.channel(f"{layer}.v")) * 128 - 0.5,
            cv2.INTER_LINEAR,
        )
        for number, layer in zip(numbers, ("stmap_a", "stmap_b"), strict=True)
    )
    assert np.abs(a + (b - a) * frame.channel("stmap_mix.weight")[..., None] - frame.pixels[..., :3]).mean() < 0.001


def test_the_clipped_mask_marks_what_both_exposures_lost():
    light = square_at(0)
    light[4:16, 80:100], light[76:92, 80:100] = 9, 2
    mask = (
        Retimer([interleaved(light)] * 2, Settings(extras="clipped", plate_shutter=180))
        .frame(1)
        .channel("clipped.mask")
    )
    assert mask[7:13, 83:97].min() == 1
    assert not mask[20:].any()


def test_confidence_is_low_where_the_frames_cannot_be_matched(tmp_path):
    plates = [square_at(n) for n in range(2)]
    plates[1][72:, 80:] = texture(8, 24, 48)
    Job(Retimer(plates, Settings(speed=0.5, extras="confidence")), tmp_path / "o.#.exr").run()
    confidence = read_pixels(tmp_path / "o.2.exr")[..., 3]
    assert confidence[78:, 86:].max() < 0.2
    assert min(confidence[SQUARE].min(), confidence[GROUND].min()) > 0.9
