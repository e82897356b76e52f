import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from skptg._support.jit import compiled

PROGRAM = """
import skptg
from skptg.datasets import load_elements

for name in skptg.__all__:
    getattr(skptg, name)
generator = skptg.PeriodicTableGenerator(n_sweeps=4, n_swaps=5, n_restarts=1, random_state=0)
print(len(generator.fit(load_elements().frame.iloc[:6, :3]).table_))
"""


def test_the_package_runs_with_the_compiler_switched_off():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment).strip() == b"6"


def test_a_full_disk_under_the_cache_neither_fails_nor_revives_old_code(tmp_path):
    pytest.importorskip("resource")
    # The limit on file size holds for a whole process, so this gets a new one.
    program = "import runpy, sys; runpy.run_path(sys.argv[1])['check_a_full_disk'](sys.argv[2])"
    result = subprocess.run(
        [sys.executable, "-c", program, __file__, tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


def check_a_full_disk(folder):
    import resource

    path, limits = Path(folder, "module.py"), resource.getrlimit(resource.RLIMIT_FSIZE)

    def loaded():
        return compiled(runpy.run_path(str(path))["answer"])

    path.write_text("def answer():\n    return 1\n")
    assert loaded()() == 1
    again = loaded()
    assert again() == 1
    assert again.stats.cache_hits

    path.write_text("def answer():\n    return 22\n")
    # There is room for Numba's index, but not for the machine code.
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        assert loaded()() == 22
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    after = loaded()
    assert after() == 22
    assert not after.stats.cache_hits
