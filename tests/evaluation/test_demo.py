import av

from twinshutter.evaluation.demo import run_demo
from twinshutter.io.image import read_image


def test_the_demo_beats_straight_motion_in_a_new_folder(tmp_path):
    (tmp_path / "twinshutter-demo").mkdir()
    demo = run_demo(tmp_path)
    assert demo.folder == tmp_path / "twinshutter-demo-2"
    assert demo.psnr > demo.straight_psnr + 3
    frames = sorted((demo.folder / "retimed").iterdir())
    assert read_image(frames[4]).codes.max() > 4  # the sun, which the long exposure clips at 1
    assert read_image(demo.picture).codes.std() > 30
    with av.open(str(demo.movie)) as movie:
        assert movie.streams.video[0].frames == len(frames) == 41
