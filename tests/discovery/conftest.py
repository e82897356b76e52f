import numpy as np
import pytest

from skptg.datasets import load_elements
from skptg.discovery import enumerate_candidates


@pytest.fixture(scope="session")
def halides():
    """Alkali and alkaline earth halides ABX3, classed by a ratio of covalent radii."""
    X = enumerate_candidates(
        {
            "A": ["Li", "Na", "K", "Rb", "Cs"],
            "B": ["Be", "Mg", "Ca", "Sr", "Ba", "Zn"],
            "X": ["F", "Cl", "Br"],
        }
    )
    radius = load_elements().frame["covalent_radius_cordero"]
    ratio = radius[X["A"]].to_numpy() / radius[X["B"]].to_numpy()
    return X, np.where(ratio > 1.2, "forms", "absent")
