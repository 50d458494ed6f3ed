import numpy as np
import pytest

from footage import write_codes, write_plates
from twinshutter.errors import InputError, UsageError
from twinshutter.io.colour import named_encoding, tagged_encoding
from twinshutter.io.decoding import Decoder
from twinshutter.io.opening import open_source

SRGB_128 = 0.2158605  # the sRGB standard's curve at code 128 of 255


def decode(footage, *arguments, **options):
    source = open_source(footage)
    return Decoder(source, *arguments, **options).read(source.frames[0])


def flat(value, dtype=np.uint8):
    return np.tile(np.array(value, dtype, ndmin=1), (16, 16, 1))


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
def test_eight_bit_files_are_srgb(tmp_path, suffix):
    frame = decode(write_codes(tmp_path / f"a.{suffix}", flat([128] * 3)))
    np.testing.assert_allclose(frame.pixels, SRGB_128, rtol=1e-4)
    assert frame.header.colorspace == "lin_rec709_scene"


def test_primaries_are_kept():
    np.testing.assert_allclose(decode([flat([255, 0, 128])]).pixels[0, 0], [1, 0, SRGB_128], atol=1e-4)


@pytest.mark.parametrize(("code", "light"), [(95, 0), (685, 1), (1023, 13.5217)])
def test_an_untagged_dpx_is_cineon(tmp_path, code, light):
    path = write_codes(
        tmp_path / "a.dpx", flat([round(code * 65535 / 1023)] * 3, np.uint16), [("oiio:BitsPerSample", 10)]
    )
    np.testing.assert_allclose(decode(path).pixels, light, atol=1e-3)


def test_the_order_is_flag_then_sensor_data_then_tag(tmp_path):
    path = write_codes(tmp_path / "a.png", flat([128]), [("oiio:ColorSpace", "g22_rec709_scene")])
    assert decode(path).pixels[0, 0] == pytest.approx((128 / 255) ** 2.2, rel=1e-3)
    assert decode(path, sensor_data=True).pixels[0, 0] == pytest.approx(128 / 255)
    assert decode(path, "sRGB", sensor_data=True).pixels[0, 0] == pytest.approx(SRGB_128, rel=1e-4)


def test_float_files_are_linear_whatever_their_tag(tmp_path):
    frame = decode(write_plates(tmp_path, [flat([0.5, -0.05, 50], np.float32)], colorspace="srgb_rec709_scene"))
    assert frame.pixels[0, 0].tolist() == np.float32([0.5, -0.05, 50]).tolist()


@pytest.mark.parametrize("bits", [12, 16])
def test_levels_are_in_the_files_own_codes_and_do_not_clamp(tmp_path, bits):
    codes = np.array([[[0], [128], [2000], [4000], [4095]]])
    stretched = np.rint(codes * 65535 / (2**bits - 1)).astype(np.uint16)
    path = write_codes(tmp_path / "a.tif", stretched, [("oiio:BitsPerSample", bits)])
    pixels = decode(path, sensor_data=True, black=128, white=4000).pixels
    np.testing.assert_allclose(pixels, (codes - 128) / (4000 - 128), atol=1e-7)


@pytest.mark.parametrize(("levels", "flag"), [({"black": 300}, "--black"), ({"white": 4095}, "--white")])
def test_impossible_levels_are_refused(levels, flag):
    with pytest.raises(UsageError, match=flag):
        decode([flat([1])], **levels)


@pytest.mark.parametrize(
    ("name", "codes", "attributes"),
    [("straight.png", [255, 255, 255, 51], [("oiio:UnassociatedAlpha", 1)]), ("multiplied.tif", [51] * 4, [])],
)
def test_white_at_a_fifth_coverage_is_a_fifth_in_linear_light(tmp_path, name, codes, attributes):
    frame = decode(write_codes(tmp_path / name, flat(codes), attributes))
    np.testing.assert_allclose(frame.pixels, 0.2, rtol=1e-4)


def test_a_transform_that_mixes_channels_gets_no_table():
    hlg = tagged_encoding("hlg_rec2020_display")
    assert (hlg.per_channel, hlg.linear_space) == (False, "lin_rec2020_scene")
    # ITU-R BT.2408 puts reference white, 203 nits, at a signal of 75%.
    np.testing.assert_allclose(decode([flat([49151] * 3, np.uint16)], hlg.name).pixels, 2.03, rtol=0.01)


def test_a_studio_config_works_through_its_roles(tmp_path, monkeypatch):
    (tmp_path / "config.ocio").write_text(
        "ocio_profile_version: 2\n"
        "roles: {default: work, scene_linear: work}\n"
        "colorspaces:\n"
        "  - !<ColorSpace> {name: work}\n"
        "  - !<ColorSpace> {name: squared, to_scene_reference: !<ExponentTransform> {value: 2}}\n"
    )
    monkeypatch.setenv("OCIO", str(tmp_path / "config.ocio"))
    frame = decode([flat([0.5, 0.5, 0.5, 1, 0.5], np.float32)], "squared")
    np.testing.assert_allclose(frame.pixels[0, 0], [0.25, 0.25, 0.25, 1, 0.5], rtol=1e-5)
    assert frame.header.colorspace == "work"


def test_a_missing_config_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("OCIO", str(tmp_path / "gone.ocio"))
    with pytest.raises(InputError, match=r"gone\.ocio"):
        named_encoding("ACEScg")


def test_an_unknown_colour_space_suggests_known_ones():
    with pytest.raises(UsageError, match="'ACEScg'"):
        named_encoding("ACESgc")
