import json
import pickle
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from matminer.featurizers.composition import Stoichiometry
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from skptg import (
    PeriodicTableClassifier,
    PeriodicTableFeaturizer,
    PeriodicTableRegressor,
    load_model,
)
from skptg.datasets import load_formation_enthalpies
from skptg.ensemble import BoostedTrees, Forest
from skptg.models import from_pickle

pytestmark = pytest.mark.filterwarnings("ignore::skptg.models.UnseenElementWarning")

SAVED = Path(__file__).parent / "saved"
FORMULAS, Y = (part[::60] for part in load_formation_enthalpies(return_X_y=True, as_frame=True))
FRAME = pd.DataFrame({"sample": FORMULAS, "T": np.arange(len(Y)) % 5 * 100.0, "gas": "air"})
FRAME.iloc[::3, 2], FRAME.iloc[::7, 1] = "argon", np.nan
QUICK = [("trees", Forest(8))]


@pytest.fixture(scope="module")
def model():
    targets = pd.DataFrame({"H": Y + FRAME["T"].fillna(0) / 500, "σ": 10 ** (4 * Y)})
    return PeriodicTableRegressor(formula="sample", random_state=0).fit(FRAME, targets)


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.skptg")
    return tmp_path / "model.skptg"


def test_a_loaded_regressor_is_the_same(model, path):
    loaded = load_model(path)
    assert_array_equal(loaded.predict_interval(FRAME), model.predict_interval(FRAME))
    pd.testing.assert_frame_equal(loaded.validation_summary_, model.validation_summary_)
    pd.testing.assert_frame_equal(loaded.validation_, model.validation_)
    assert (loaded.targets_, loaded.conditions_) == (["H", "σ"], ["T", "gas"])
    assert loaded.get_params() == model.get_params()
    assert loaded.skptg_version_ == model.skptg_version_


@pytest.mark.parametrize("labels", [np.where(Y < -1, "low", "high"), Y < -1, 1 * (Y < -1)])
def test_a_loaded_classifier_is_the_same(labels, tmp_path):
    members = [*QUICK, ("boosting", BoostedTrees(8, loss="log"))]
    model = PeriodicTableClassifier(estimators=members, random_state=0).fit(FORMULAS, labels)
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert_array_equal(loaded.predict_proba(FORMULAS), model.predict_proba(FORMULAS))
    assert_array_equal(loaded.predict(FORMULAS), model.predict(FORMULAS), strict=True)


def test_a_learned_table_is_in_the_file(tmp_path):
    featurizer = PeriodicTableFeaturizer(PCA(3))
    model = PeriodicTableRegressor(featurizer=featurizer, estimators=QUICK).fit(FORMULAS, Y)
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert_array_equal(loaded.predict(FORMULAS), model.predict(FORMULAS))
    with pytest.raises(ValueError, match="featurizer must be an instance"):
        clone(loaded).fit(FORMULAS, Y)


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"estimators": [("ridge", Ridge())]}, "Ridge"),
        ({"estimators": QUICK, "featurizer": Stoichiometry()}, "Stoichiometry"),
    ],
)
def test_a_foreign_part_is_refused_and_the_old_file_stays(options, name, path):
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"cannot hold a {name}"):
        PeriodicTableRegressor(**options).fit(FORMULAS, Y).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_damage_is_refused_wherever_it_is(model, path):
    whole, expected = path.read_bytes(), model.predict(FRAME[:3])
    for position in np.random.default_rng(0).integers(len(whole), size=15):
        path.write_bytes(whole[:position])
        with pytest.raises(ValueError, match="damaged"):
            load_model(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 16]) + whole[position + 1 :])
        try:
            loaded = load_model(path)
        except ValueError as error:
            assert "damaged" in str(error)
        else:  # Some bytes of an archive, such as dates, mean nothing.
            assert_array_equal(loaded.predict(FRAME[:3]), expected)


def rewrite(path, change):
    with zipfile.ZipFile(path) as file:
        entries = {name: file.read(name) for name in file.namelist()}
    change(entries)
    with zipfile.ZipFile(path, "w") as file:
        for name, data in entries.items():
            file.writestr(name, data)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version": 1', b'"version": 2', "upgrade skptg"),
        (b'"type": "forest"', b'"type": "os.system"', "damaged"),
        (b'"roots"', b'"stems"', "damaged"),
        (b'"type": "regressor"', b'"type": "stacker"', "damaged"),
    ],
)
def test_a_newer_or_an_edited_file_is_refused(path, old, new, message):
    rewrite(path, lambda all_: all_.update({"model.json": all_["model.json"].replace(old, new)}))
    with pytest.raises(ValueError, match=message):
        load_model(path)


def test_a_tree_that_points_outside_itself_is_refused(model, tmp_path):
    broken = pickle.loads(pickle.dumps(model))
    broken.models_[0].stack.stacker.members_["trees"].trees_.right[0] = 10**9
    broken.save(tmp_path / "model")
    with pytest.raises(ValueError, match="outside itself"):
        load_model(tmp_path / "model")


def test_a_pickle_is_never_loaded_as_a_model_file_nor_by_another_release(model, tmp_path):
    data = pickle.dumps(model)
    (tmp_path / "model").write_bytes(data)
    with pytest.raises(ValueError, match="from_pickle"):
        load_model(tmp_path / "model")
    with pytest.raises(ValueError, match="holds no regressor"):
        from_pickle(tmp_path / "model")
    with pytest.raises(ValueError, match="pickled by skptg 9"):
        pickle.loads(data.replace(model.skptg_version_.encode(), b"9.9.9"))


@pytest.mark.parametrize("name", ["regressor", "networks"])
def test_a_pickle_of_the_first_release_predicts_as_it_did(name, tmp_path):
    # Release 0.1.0 wrote the files, with equal weights so that every learner counts. For the
    # second, it was made to use the members that it kept for large data.
    expected = json.loads((SAVED / f"{name}_0.1.0.json").read_text())
    migrated = from_pickle(SAVED / f"{name}_0.1.0.joblib")
    migrated.save(tmp_path / "model")
    joblib.dump(migrated, tmp_path / "again")
    for model in (migrated, load_model(tmp_path / "model"), joblib.load(tmp_path / "again")):
        formulas = expected["formulas"]
        assert_allclose(model.predict(formulas), expected["predicted"], atol=1e-9)
        assert_allclose(model.predict_interval(formulas, 0.8), expected["intervals"], atol=1e-9)
        assert model.validation_mae_ == expected["validation_mae"]
