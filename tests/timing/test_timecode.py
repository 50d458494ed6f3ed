from fractions import Fraction

import pytest

from footage import square_at, write_plates
from twinshutter import Job, Retimer, Settings
from twinshutter.io.image import read_header
from twinshutter.timing.timecode import Timecode

NTSC = Fraction(30000, 1001)


def test_frame_45_of_a_second_at_60_is_a_valid_timecode(tmp_path):
    metadata = {"FramesPerSecond": (24, 1), "smpte:TimeCode": (0x01020300, 0)}
    source = write_plates(tmp_path, [square_at(0)[:8, :8]] * 24, metadata=metadata)
    Job(Retimer(source, Settings(fps=60, frames="46", quality="draft")), tmp_path / "out/o.#.exr").run()
    written = read_header(tmp_path / "out/o.46.exr").metadata
    assert written["smpte:TimeCode"][0] == 0x01020322 | 1 << 15  # pair 22, and its second frame
    assert (written["FramesPerSecond"], written["twinshutter:sourceTime"]) == ((60, 1), "19")


@pytest.mark.parametrize(("before", "after"), [("00:00:59;29", (0, 1, 0, 2)), ("00:09:59;29", (0, 10, 0, 0))])
def test_drop_frame_skips_two_labels_except_every_tenth_minute(before, after):
    following = Timecode.parse(before, NTSC) + 1
    assert following.label == after
    assert Timecode.unpack(following.packed(), NTSC) == following
