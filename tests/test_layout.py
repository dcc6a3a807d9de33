import ast
from importlib.util import resolve_name

import pytest
from study import ROOT

# From the top down, as docs/architecture.md has them.
LAYERS = [
    *(f"engine.{name}" for name in ("cli", "api", "runs", "sweep", "inputs", "models")),
    *(f"engine.{name}" for name in ("conversation", "checks", "toolchains", "sandbox")),
    "engine",
    *(f"projections.{name}" for name in ("report", "render", "analysis", "folds")),
    "projections",
    "events",
]


def depth(module):
    """-1 for master/, which the engine knows only as files and a command."""
    name = module.removeprefix("xmodel_harness.") + "."
    return next((n for n, layer in enumerate(LAYERS) if name.startswith(f"{layer}.")), -1)


@pytest.mark.parametrize("folder", ["engine", "projections", "events"])
def test_imports_run_one_way(folder):
    upwards = []
    for path in (ROOT / folder).rglob("*.py"):
        module = ".".join(("xmodel_harness", *path.relative_to(ROOT).with_suffix("").parts))
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                spelt = "." * node.level + (node.module or "")
                target = resolve_name(spelt, module.rpartition(".")[0])
                if target.startswith("xmodel_harness") and depth(target) < depth(module):
                    upwards.append((module, target))
    assert not upwards
