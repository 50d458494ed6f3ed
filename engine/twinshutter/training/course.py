"""Trains several networks in the pipeline's order, each on what the ones before it give."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from twinshutter.models.presets import NAMES, PRESETS
from twinshutter.models.running import load_networks
from twinshutter.models.storage import find_weights
from twinshutter.render.destination import make_writable
from twinshutter.training.adjustment_lessons import BlendLesson, GenerationLesson
from twinshutter.training.flow_lesson import FlowLesson
from twinshutter.training.hdr_lesson import HdrLesson, MosaicLesson
from twinshutter.training.lesson import Lesson
from twinshutter.training.loop import Plan, Training
from twinshutter.training.material import Material
from twinshutter.training.path_lessons import BlurLesson, NonlinearLesson

_LESSONS: tuple[type[Lesson], ...] = (
    HdrLesson,
    MosaicLesson,
    FlowLesson,
    BlurLesson,
    NonlinearLesson,
    BlendLesson,
    GenerationLesson,
)
LESSONS = dict(zip(NAMES, _LESSONS, strict=True))


def train(
    folder: Path,
    material: Material,
    plan: Plan,
    names: Collection[str] = PRESETS["best"],
    report: Callable[[str, dict[str, float]], object] = lambda name, point: None,
) -> None:
    """`plan` bounds each network's run. `report` gets a network's name and each new point of its curve."""
    make_writable(folder)
    for index, name in enumerate(NAMES):
        if name in names:
            before = [other for other in NAMES[:index] if other in PRESETS["best"]]
            earlier = load_networks({other: find_weights(other, folder) for other in before}, plan.device)
            Training(name, LESSONS[name](material, earlier), folder, plan).run(partial(report, name))
