from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from twinshutter import Settings, UsageError
from twinshutter.cli.reference import reference_page


def test_values_and_their_text_give_the_same_settings():
    values = Settings(speed=0.1, frames=range(3, 6), ratio=4, phase=(1, 0), cfa="RGGB", overwrite=True, long=Path("a"))
    text = Settings(speed="10%", frames="3-5", ratio="4:1", phase="1, 0", cfa="rggb", overwrite="true", long="a")
    assert values == text == replace(values)
    assert values.speed == Fraction(1, 10)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"layout": "diagonal"}, "--layout 'diagonal'.*columns"),
        ({"ratio": 0.25}, "--ratio.*1.5 to 80"),
        ({"ratio": float("nan")}, "--ratio"),
        ({"threads": 1.5}, "whole number"),
        ({"fps": -24}, "--fps"),
        ({"cfa": "RGGG"}, "RGGB"),
        ({"frames": []}, "--frames"),
        ({"speed": 1, "fps": 60}, "--speed and --fps"),
        ({"layout": "none", "ratio": 4}, "--layout none"),
    ],
)
def test_a_bad_setting_names_its_flag(given, message):
    with pytest.raises(UsageError, match=message):
        Settings(**given)


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "settings.md"
    assert page.read_text(encoding="utf-8") == reference_page(), (
        "python -m twinshutter.cli.reference > docs/settings.md"
    )
