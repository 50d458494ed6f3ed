"""A run's validation losses, as a table and a plot."""

from pathlib import Path

from twinshutter.evaluation.chart import chart, panel
from twinshutter.io.atomic import atomic_write
from twinshutter.scenes.preview import write_picture


def write_curves(stem: Path, curve: list[dict[str, float]]) -> None:
    rows = [",".join(curve[0]), *(",".join(f"{value:.6g}" for value in point.values()) for point in curve)]
    with atomic_write(stem.with_suffix(".csv")) as partial:
        partial.write_text("\n".join(rows) + "\n", encoding="utf-8")
    last = curve[-1]["step"]
    marks = {step: f"{step:.0f}" for step in (0, last // 2, last)}
    terms = [term for term in curve[0] if term not in ("step", "minutes")]
    panels = (panel(term, [{point["step"]: point[term] for point in curve}], marks, (0, last)) for term in terms)
    write_picture(stem.with_suffix(".png"), chart(panels, "Step", ["validation loss"]))
