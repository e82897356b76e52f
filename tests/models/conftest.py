import numpy as np
import pandas as pd
import pytest

from skptg.datasets import load_formation_enthalpies


@pytest.fixture(scope="session")
def measured():
    """Thirty compounds, each at four temperatures and in one of two gases."""
    formulas, enthalpies = (part[::71][:30] for part in load_formation_enthalpies(return_X_y=True))
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"formula": np.repeat(formulas, 4), "T": np.tile([300, 450, 600, 900], 30)}
    )
    frame["gas"] = random.choice(["air", "argon"], len(frame))
    y = np.repeat(enthalpies, 4) / 5 + frame["T"] / 300 + (frame["gas"] == "argon")
    return frame, y.rename("y")
