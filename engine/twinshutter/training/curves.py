"""A run's validation losses, as a table and a plot."""

from pathlib import Path

from twinshutter.io.atomic import atomic_write


def write_curves(stem: Path, curve: list[dict[str, float]]) -> None:
    rows = [",".join(curve[0]), *(",".join(f"{value:.6g}" for value in point.values()) for point in curve)]
    with atomic_write(stem.with_suffix(".csv")) as partial:
        partial.write_text("\n".join(rows) + "\n", encoding="utf-8")
