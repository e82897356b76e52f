"""The code in the manual runs, and the manual builds without a warning.

The examples take longer, so .ci/run runs them, on the installed wheel.
"""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).resolve().parents[1]
PYTHON_BLOCK = re.compile(r"^( *)```python\n(?P<code>.*?)^\1```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    if PYTHON_BLOCK.search(page.read_text(encoding="utf-8"))
]


def short_name(path):
    return path.relative_to(ROOT).as_posix()


def run_page(page):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in PYTHON_BLOCK.finditer(text):
        # The blank lines make a traceback point to the page's own line.
        code = "\n" * text.count("\n", 0, block.start("code")) + textwrap.dedent(block["code"])
        exec(compile(code, str(page), "exec"), namespace)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=short_name)
def test_code_in_page_runs(page):
    run_page(page)


def test_blocks_share_names_and_a_failure_points_to_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nzero = 0\n```\n- In a list:\n  ```python\n  1 / zero\n  ```\n")
    with pytest.raises(ZeroDivisionError) as failure:
        run_page(page)
    assert failure.traceback[-1].lineno + 1 == 6


def test_manual_builds_without_warnings_and_covers_the_public_names(tmp_path):
    command = [sys.executable, "-m", "sphinx", "-W", "--keep-going", "-q", ROOT / "docs", tmp_path]
    build = subprocess.run(command, capture_output=True, text=True, check=False)
    assert build.returncode == 0, build.stderr

    import skptg

    reference = (tmp_path / "api.html").read_text(encoding="utf-8")
    assert "<strong>table_</strong>" in reference
    for module in (skptg, skptg.datasets, skptg.plotting, skptg.discovery, skptg.surface):
        names = [name for name in module.__all__ if callable(getattr(module, name))]
        assert names
        assert [name for name in names if f'id="{module.__name__}.{name}"' not in reference] == []
