"""The formula and the oxidation states assumed for each candidate, and why they may be wrong."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from skptg._support.types import Array
from skptg.chemistry import format_formula
from skptg.chemistry.oxidation.states import ion_names, net_charge
from skptg.chemistry.oxidation.table import is_rare

from .sites import SiteFeaturizer
from .symbols import element_indices

MOSTLY_NEUTRAL = 0.95
#: A state that is rare in crystals at large is familiar if this many different examples have it.
ENOUGH_EXAMPLES = 3


def assumed_charges(
    featurizer: SiteFeaturizer, candidates: pd.DataFrame, examples: pd.DataFrame
) -> pd.DataFrame:
    """Return the columns "formula", "oxidation_states", "net_charge" and "reason"."""
    amounts, examples = np.asarray(featurizer.amounts_), examples.drop_duplicates()
    charges, usual = featurizer.oxidation_states(candidates), featurizer.oxidation_states(examples)
    elements = element_indices(candidates)
    ions, net = ion_names(elements, charges), net_charge(charges, amounts)
    counts = Counter(ion_names(element_indices(examples), usual).ravel())
    familiar = [ion for ion, count in counts.items() if count >= ENOUGH_EXAMPLES]
    is_new = ~pd.DataFrame(ions).isin(familiar).to_numpy()
    is_unusual = is_rare(elements, charges) & is_new
    reasons = np.full(len(ions), "", dtype=object)
    for row in np.flatnonzero(is_unusual.any(axis=1)):
        reasons[row] = "rare state " + " ".join(ions[row, is_unusual[row]])
    # Examples that are nearly all neutral cannot have taught the model what imbalance does.
    if np.mean(net_charge(usual, amounts) == 0) >= MOSTLY_NEUTRAL:
        reasons[net != 0] = "no states balance"
    columns = {
        "formula": [_formula(symbols, amounts) for symbols in candidates.to_numpy()],
        "oxidation_states": list(map(" ".join, ions)),
        "net_charge": net,
        "reason": reasons,
    }
    return pd.DataFrame(columns)


def _formula(symbols: np.ndarray, amounts: Array) -> str:
    atoms: dict[str, float] = defaultdict(float)
    for symbol, amount in zip(symbols, amounts.tolist(), strict=True):
        atoms[symbol] += amount
    return format_formula(atoms)
