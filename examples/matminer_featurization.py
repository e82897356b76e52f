"""Use the featurizer as a matminer featurizer: alone on a messy column, then beside others."""

import pandas as pd
from matminer.featurizers.base import MultipleFeaturizer
from matminer.featurizers.composition import Stoichiometry
from pymatgen.core import Composition

from skptg import PeriodicTableFeaturizer, parse_formula

samples = pd.DataFrame(
    {"formula": ["α-Fe₂O₃", "CuSO4·5H2O", "0.7BiFeO3–0.3BaTiO3", "YBa2Cu3O7-δ", "CuSO4.5H2O"]}
)
featurizer = PeriodicTableFeaturizer()

# Bad rows raise one error by default. Here each keeps its place, with NaN and its reason.
described = featurizer.featurize_dataframe(
    samples, "formula", ignore_errors=True, return_errors=True
)
errors = described.pop("PeriodicTableFeaturizer Exceptions")
print(described.round(3), *errors.dropna(), sep="\n\n")

# matminer's own featurizers need Compositions, and parse_formula is the safe way to make them.
good = samples[errors.isna()]
good = good.assign(composition=[Composition(parse_formula(text)) for text in good["formula"]])
together = MultipleFeaturizer([featurizer, Stoichiometry(p_list=(0, 2))])
together.set_n_jobs(1)
result = together.featurize_dataframe(good, "composition", pbar=False)
print("", result.drop(columns="composition").round(3).to_string(), sep="\n")
