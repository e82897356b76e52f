"""Every release opens the model files of version 1, and predicts with them as the first one did.

Never write these files again. Their members have equal weights, so that every one counts. Beside
each are some rows, and what ``assess`` said of them.
"""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import clone

from skptg import load_model
from skptg.cli import main
from skptg.descriptors.blocks import POOLS
from skptg.models.encoding import TYPES
from skptg.models.storage import VERSION

SAVED = Path(__file__).parent / "saved"
FILES = sorted(SAVED.glob("*.skptg"))


def records(path):
    found = []
    with zipfile.ZipFile(path) as file:
        json.loads(file.read("model.json"), object_hook=lambda one: found.append(one) or one)
    return [one for one in found if "fields" in one]


def layouts(*paths):
    return {(one["type"], frozenset(one["fields"])) for path in paths for one in records(path)}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_saved_model_says_what_it_said(path):
    model, expected = load_model(path), pd.read_csv(path.with_suffix(".csv"))
    X = expected[["formula", *model.conditions_]]
    result = X.join(model.assess(X, coverage=0.8))
    pd.testing.assert_frame_equal(
        result.astype(object).where(result.notna(), "").infer_objects(),
        expected.astype(object).where(expected.notna(), "").infer_objects(),
        rtol=1e-3,
        atol=0,
    )


def test_the_command_reads_new_rows_as_a_saved_model_remembers(tmp_path):
    expected = pd.read_csv(SAVED / "classifier_v1.csv")
    expected[["formula", "T", "gas"]].to_csv(new := tmp_path / "new.csv", index=False)
    arguments = ["predict", SAVED / "classifier_v1.skptg", new, "-o", tmp_path / "out.csv"]
    assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
    assert pd.read_csv(tmp_path / "out.csv")["predicted"].equals(expected["predicted"])


def test_the_files_hold_every_type_and_every_pool():
    found = [one for path in FILES for one in records(path)]
    assert {one["type"] for one in found} >= TYPES.keys()
    assert {one["fields"]["pool"] for one in found if one["type"] == "block"} == POOLS.keys()


@pytest.mark.parametrize("kind", ["regressor", "classifier"])
def test_other_fields_need_a_new_version_of_the_format(kind, tmp_path):
    saved = load_model(SAVED / f"{kind}_v{VERSION}.skptg")
    rows = saved.models_[0].stack.domain.training_rows()
    X = rows.inputs.conditions.assign(formula=rows.inputs.batch.entries)
    for member in saved.estimators:
        clone(saved).set_params(estimators=[member], effort="quick").fit(X, rows.target).save(
            tmp_path / "new"
        )
        assert layouts(tmp_path / "new") <= layouts(*SAVED.glob(f"*_v{VERSION}.skptg"))
