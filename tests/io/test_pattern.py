from pathlib import Path

import pytest

from twinshutter.errors import InputError
from twinshutter.io.pattern import FilePattern


def touch(folder, *names):
    for name in names:
        (folder / name).touch()


@pytest.mark.parametrize("token", ["####", "%04d", "@@@@", "$F4", "${F4}"])
def test_spellings_of_four_digits(token):
    assert FilePattern.parse(f"a/plate.{token}.exr").path(12) == Path("a/plate.0012.exr")


@pytest.mark.parametrize("token", ["#", "%d", "@", "$F"])
def test_spellings_of_no_padding(token):
    assert FilePattern.parse(f"plate.{token}.exr").path(12) == Path("plate.12.exr")


def test_only_the_last_placeholder_of_the_name_counts():
    pattern = FilePattern.parse("take #2/50%d [v1] me@x.####.exr")
    assert pattern.path(-5) == Path("take #2/50%d [v1] me@x.-005.exr")


@pytest.mark.parametrize(
    ("token", "spellings", "frames"),
    [
        ("####", ["-005", "-0004", "0000", "9999", "10000"], [-5, -4, 0, 9999, 10000]),
        ("#", ["0999", "1000"], [999, 1000]),
        ("####", ["8", "9", "10"], [8, 9, 10]),
        ("####", ["0001", "0002", "001", "003"], [1, 2]),
    ],
)
def test_files_on_disk(tmp_path, token, spellings, frames):
    touch(tmp_path, *(f"p.{spelling}.exr" for spelling in spellings), "q.0007.exr", "p.0007.exr.bak")
    assert sorted(FilePattern.parse(tmp_path / f"p.{token}.exr").existing()) == frames


@pytest.mark.parametrize(
    ("names", "frames"),
    [
        (["shot-001.png", "shot-002.png"], [1, 2]),
        (["v2.-002.exr", "v2.-001.exr", "v2.0000.exr"], [-2, -1, 0]),
        (["9.JPG", "10.JPG"], [9, 10]),
    ],
)
def test_a_folder_holds_its_one_sequence(tmp_path, names, frames):
    touch(tmp_path, *names, "notes1.txt", "._shot-001.png")
    assert sorted(FilePattern.in_folder(tmp_path).existing()) == frames


def test_a_folder_of_two_sequences_names_both(tmp_path):
    touch(tmp_path, "long.0001.exr", "short.0001.exr")
    with pytest.raises(InputError, match=r"long.####.exr, short.####.exr"):
        FilePattern.in_folder(tmp_path)
