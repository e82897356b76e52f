import ast
import subprocess
import sys
from pathlib import Path

import pytest

import skptg

PACKAGE = Path(skptg.__file__).parent
# A package may import only those of a lower number.
LAYERS = {
    "_support": 0,
    "gtm": 1,
    "networks": 1,
    "surface": 1,
    "chemistry": 2,
    "datasets": 3,
    "tables": 4,
    "descriptors": 5,
    "model_selection": 6,
    "io": 7,
    "ensemble": 8,
    "models": 9,
    "evaluation": 10,
    "discovery": 10,
    "plotting": 11,
    "cli": 12,
}


def imported_packages(node, module):
    """Yield the skptg packages that a node imports, outside the shortcuts that display a result."""
    if isinstance(node, ast.FunctionDef) and node.name.startswith(
        ("plot", "report", "_repr_html_")
    ):
        if module[1] not in ("plotting", "cli"):
            return
    elif isinstance(node, ast.Import | ast.ImportFrom):
        level, source = getattr(node, "level", 0), getattr(node, "module", None)
        base = [*(module[:-level] if level else ()), *(source.split(".") if source else ())]
        for alias in node.names:
            root, package, *_ = [*base, *alias.name.split("."), None]
            if root == "skptg" and package:
                home = package if package in LAYERS else getattr(skptg, package).__module__
                yield home.removeprefix("skptg.").split(".")[0]
    for child in ast.iter_child_nodes(node):
        yield from imported_packages(child, module)


@pytest.mark.parametrize(
    "package", sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))
)
def test_imports_point_down_the_layers(package):
    for path in (PACKAGE / package).rglob("*.py"):
        module = path.relative_to(PACKAGE.parent).with_suffix("").parts
        others = set(imported_packages(ast.parse(path.read_bytes()), module)) - {package}
        assert not {other for other in others if LAYERS[other] >= LAYERS[package]}, path


def test_importing_the_package_loads_nothing_heavy():
    program = "import sys, skptg; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "skptg" in loaded
    assert not {"numpy", "pandas", "sklearn", "numba", "matplotlib"} & set(loaded)


def test_importing_every_name_hides_no_standard_module():
    assert not set(skptg.__all__) & sys.stdlib_module_names
    assert skptg.io.read_frame
