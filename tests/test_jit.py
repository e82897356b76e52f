import os
import subprocess
import sys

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
