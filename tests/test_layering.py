import ast
from pathlib import Path

ENGINE = Path(__file__).parents[1] / "engine/twinshutter"

# Each imports only from itself and from those after it.
ORDER = [
    *("cli", "bridge", "hosts", "farm", "training", "evaluation", "scenes", "render"),
    *("synthesis", "motion", "sensor", "models", "io", "timing", "backends"),
]


def test_imports_point_one_way():
    backwards = []
    for rank, package in enumerate(ORDER):
        for path in (ENGINE / package).glob("*.py"):
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("twinshutter."):
                    backwards += [(package, path.name, node.module)] * (node.module.split(".")[1] in ORDER[:rank])
    assert not backwards
    assert set(ORDER) == {path.parent.name for path in ENGINE.glob("*/__init__.py")}
