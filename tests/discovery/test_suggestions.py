"""`suggest`, mostly on alloys whose properties are known in closed form."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pymatgen.core import Composition
from scipy.spatial.distance import pdist
from sklearn.linear_model import Ridge

from skptg import PeriodicTableClassifier, PeriodicTableRegressor
from skptg.chemistry.compositions import read_batch
from skptg.chemistry.inputs import read_inputs
from skptg.discovery import composition_grid, suggest
from skptg.discovery.suggestions.exploration import GaussianProcess
from skptg.discovery.suggestions.shortlist import Shortlist
from skptg.ensemble import Forest, RuleOfMixtures

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

GRID = composition_grid({"Cr": (2, 40), "Ni": (2, 40)}, step=2, balance="Fe").reset_index()
GRID.index = [f"alloy {number}" for number in GRID.index]
NOISE = np.random.default_rng(0).normal(size=(2, len(GRID)))
GRID["hard"] = 2 * GRID["Cr"] + GRID["Ni"] + 4 * NOISE[0]
GRID["tough"] = 100 - 2 * GRID["Cr"] + GRID["Ni"] / 2 + 4 * NOISE[1]
FORMULAS = GRID["formula"]
KNOWN = GRID.query("Cr < 32 and Ni < 32").sample(40, random_state=0)


def fitted(X, y, kind=PeriodicTableRegressor, **options):
    members = [("trees", Forest(16)), ("mixture", RuleOfMixtures())]
    options = {"estimators": members, "pretrained": False, "effort": "quick"} | options
    return kind(random_state=0, **options).fit(X, y)


@pytest.fixture(scope="module")
def model():
    return fitted(KNOWN["formula"], KNOWN["hard"])


@pytest.fixture(scope="module")
def two_targets():
    return fitted(KNOWN["formula"], KNOWN[["hard", "tough"]])


@pytest.fixture(scope="module")
def treated():
    rows = KNOWN[:15].merge(pd.DataFrame({"T": [300, 600, 900]}), "cross")
    rows["gas"] = np.resize(["air", "argon"], len(rows))
    y = rows["hard"] + rows["T"] / 5 + 60 * (rows["gas"] == "argon")
    return fitted(rows[["formula", "T", "gas"]], y), rows.assign(y=y)


def test_the_batch_follows_the_goal_and_keeps_its_labels(model):
    high, low, near = (suggest(model, GRID, goal=goal) for goal in ("max", "min", 50))
    assert high["hard"].min() > GRID["hard"].quantile(0.85)
    assert low["hard"].max() < GRID["hard"].quantile(0.15)
    assert near["predicted"].between(46, 54).all()
    pd.testing.assert_frame_equal(high[GRID.columns], GRID.loc[high.index])
    assert {*high["best_known"], *low["best_known"]} == {*KNOWN["hard"].agg(["min", "max"])}
    evidence = model.assess(high["formula"]).drop(columns="in_training")
    pd.testing.assert_frame_equal(high[evidence.columns], evidence)


@pytest.mark.parametrize("coverage", [0.2, 0.5, 0.7])
def test_the_chance_agrees_with_the_intervals(model, coverage):
    rows = suggest(model, FORMULAS[::2], n=150, coverage=coverage)
    best, tail = KNOWN["hard"].max(), (1 - coverage) / 2
    above, below = rows["lower"] > best, rows["upper"] < best
    assert above.any() and below.any()
    assert rows["chance"][above].min() >= 1 - tail - 1e-9
    assert rows["chance"][below].max() <= tail + 1e-9
    assert rows["chance"][~above & ~below].between(tail - 1e-9, 1 - tail + 1e-9).all()


def test_spellings_are_one_candidate_and_known_or_excluded_ones_none(model):
    known = Composition(KNOWN["formula"].iloc[0]) * 3
    candidates = ["FeCr", known.formula, "Cr2Fe2", "Fe0.5Cr0.5", "NiCr2", "Fe3Ni"]
    with pytest.warns(UserWarning, match="Only 2 of the 5 .*: 1 known already, 1 excluded"):
        rows = suggest(model, candidates, exclude=["Cr4Ni2"])
    assert rows["formula"].to_dict() == {0: "FeCr", 5: "Fe3Ni"}
    with pytest.raises(ValueError, match="No candidates are left: 1 known already, 4 excluded"):
        suggest(model, candidates[:4] + candidates[5:], exclude=rows)
    with pytest.raises(ValueError, match="none was given"):
        suggest(model, [], exclude=[])


def test_a_small_step_or_a_trace_makes_a_new_compound(model):
    exclude, new = ["Fe60Cr20Ni21", "Fe9999Cr1"], ["Fe60Cr20.01Ni21", "Fe99999Cr1", "Fe"]
    assert sorted(suggest(model, exclude + new, n=3, exclude=exclude)["formula"]) == sorted(new)


def test_a_batch_keeps_away_from_itself_and_from_what_is_under_way(model):
    fine = composition_grid({"Cr": (20, 40), "Ni": (20, 40)}, step=0.5, balance="Fe").reset_index()
    greedy = fine.iloc[np.argsort(-model.predict(fine["formula"]))[:6]]
    first = suggest(model, fine, n=3)
    batch = pd.concat([first, suggest(model, fine, n=3, exclude=first)])
    gaps = [pdist(rows[["Fe", "Cr", "Ni"]], "cityblock").min() for rows in (greedy, batch)]
    assert gaps[0] <= 1 and gaps[1] >= 6


def test_every_container_gives_the_same_batch(model):
    texts = FORMULAS.tolist()[::5]
    frame = pd.DataFrame({"formula": texts})
    expected = suggest(model, texts)
    containers = [np.array(texts), iter(texts), frame, pl.from_pandas(frame), read_batch(texts)]
    for candidates in [*containers, (frame[start : start + 30] for start in (0, 30, 60))]:
        pd.testing.assert_frame_equal(suggest(model, candidates), expected)
    assert suggest(model, [*map(Composition, texts)]).index.equals(expected.index)


def test_a_stream_longer_than_the_shortlist_keeps_its_best(model):
    ranges = {"Cr": (0.5, 40), "Ni": (0.5, 40)}
    rows = suggest(model, composition_grid(ranges, 0.5, balance="Fe", batch_size=2500), n=2)
    assert rows.index.names == ["Fe", "Cr", "Ni"]
    assert rows["formula"].tolist() == ["Fe{:g}Cr{:g}Ni{:g}".format(*one) for one in rows.index]
    assert rows.index[0][1] >= 36


def test_limits_hold_and_set_the_value_to_beat(two_targets):
    rows = suggest(two_targets, GRID, goal={"hard": "max"}, limits={"tough": (80, None)})
    assert (rows["tough predicted"] >= 80).all() and (rows["chance_in_limits"] >= 0.5).all()
    assert rows["hard"].mean() > GRID.query("tough >= 80")["hard"].quantile(0.75)
    assert (rows["best_known"] == KNOWN.query("tough >= 80")["hard"].max()).all()
    with pytest.raises(ValueError, match="360 predicted outside the limits"):
        suggest(two_targets, GRID, goal={"hard": "max"}, limits={"tough": (500, None)})


def test_trade_offs_span_the_front_and_their_chance_is_of_not_being_dominated(two_targets):
    goal = {"hard": "max", "tough": "max"}
    rows = suggest(two_targets, GRID, n=6, goal=goal)
    assert rows["Ni"].min() >= 32 and np.ptp(rows["Cr"]) >= 24

    rows = suggest(two_targets, GRID[::20], n=12, goal=goal)
    hard, tough = (one.quantiles(read_inputs(rows["formula"])) for one in two_targets.models_)
    is_beaten = np.zeros((len(rows), 200, 200), bool)
    for one in KNOWN.itertuples():
        is_beaten |= (hard <= one.hard)[:, :, None] & (tough <= one.tough)[:, None]
    assert rows["chance"].tolist() == pytest.approx(1 - is_beaten.mean(axis=(1, 2)))
    assert np.ptp(rows["chance"]) > 0.3


def test_a_trade_off_gains_nothing_by_passing_a_bound():
    targets = KNOWN[["hard"]].assign(loss=(KNOWN["Cr"] - 16).clip(0) ** 2)
    goal = {"hard": "max", "loss": "min"}
    rows = suggest(fitted(KNOWN["formula"], targets), GRID.query("Cr <= 16"), n=4, goal=goal)
    assert rows["hard predicted"].min() > 50


def test_a_grid_counts_atoms_for_a_model_that_reads_by_weight():
    model = fitted(KNOWN["formula"].str.replace("Cr", "W").tolist(), KNOWN["Cr"], amounts="weight")
    grid = composition_grid({"W": (2, 30), "Ni": 10}, balance="Fe", amounts="weight")
    first = suggest(model, grid, n=1, goal=21)
    assert first.reset_index()["W"].item() == 21
    with pytest.raises(ValueError, match="1 excluded"):
        suggest(model, grid.loc[first.index], exclude=first)
    # The grid rounds its formulas, and the known ones were not rounded.
    wider = composition_grid({"W": (2, 30), "Ni": (2, 30)}, 2, balance="Fe", amounts="weight")
    with pytest.raises(ValueError, match="left: 40 known already, 185 excluded"):
        suggest(model, wider, exclude=FORMULAS.str.replace("Cr", "W").tolist())


def test_conditions_are_fixed_or_chosen(treated):
    model, rows = treated
    chosen = suggest(model, GRID[::9], conditions={"T": 300, "gas": ["air", "argon"]})
    assert chosen["formula"].is_unique
    assert chosen[["T", "gas"]].drop_duplicates().to_numpy().tolist() == [[300, "argon"]]
    assert chosen["predicted"].tolist() == pytest.approx(
        model.predict(chosen[["formula", "T", "gas"]])
    )
    assert (chosen["best_known"] == rows.query("T == 300")["y"].max()).all()
    with pytest.raises(ValueError, match="needs the conditions 'gas'"):
        suggest(model, FORMULAS, conditions={"T": 300})
    with pytest.raises(ValueError, match="have a column 'T'"):
        suggest(model, rows, conditions={"T": 300})


def test_a_known_compound_returns_only_if_asked_and_under_new_conditions(treated):
    model, rows = treated
    known, conditions = rows["formula"][:1], {"T": [300, 600, 900], "gas": ["air", "argon"]}
    with pytest.raises(ValueError, match=r"6 known already\. .* revisit=True"):
        suggest(model, known, conditions=conditions)
    failed = rows[:1].assign(gas="argon")
    again = suggest(model, known, 2, exclude=failed, conditions=conditions, revisit=True)
    assert again[["T", "gas"]].to_numpy().tolist() == [[900, "argon"], [600, "air"]]


def test_a_classifier_gives_the_likeliest_members():
    labels = np.where(KNOWN["Cr"] > 16, "stainless", "rusts")
    classifier = fitted(KNOWN["formula"], labels, PeriodicTableClassifier, estimators=[Forest(16)])
    rows = suggest(classifier, GRID, goal="rusts")
    assert (rows["Cr"] <= 16).all()
    assert rows["chance"].tolist() == pytest.approx(classifier.predict_proba(rows["formula"])[:, 0])
    with pytest.raises(ValueError, match="one of 'rusts', 'stainless'"):
        suggest(classifier, GRID)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"goal": "max"}, "predicts 'hard', 'tough', so `goal` must say"),
        ({"goal": {"cost": "min"}}, "cannot judge 'cost'"),
        ({"goal": {"hard": "high"}}, "'max', 'min' or a number"),
        ({"goal": {"hard": np.nan}}, "'max', 'min' or a number"),
        ({"limits": {"tough": (9, 1)}}, r"must be \(low, high\)"),
        ({"conditions": {"T": 300}}, "'T' is no condition"),
        ({"n": 0}, "n == 0"),
        ({"coverage": 0.9999}, "coverage must be"),
        ({"candidates": "FeCr"}, "not a str"),
        ({"candidates": ["FeCr", "SiOx"]}, "row 1, 'SiOx'"),
        ({"model": Ridge()}, "not a Ridge"),
    ],
)
def test_refusals(two_targets, arguments, message):
    usual = {"model": two_targets, "candidates": FORMULAS, "goal": {"hard": "max"}}
    with pytest.raises(ValueError, match=message):
        suggest(**usual | arguments)


def test_a_goal_that_the_model_cannot_judge_is_said_to_be_so(model):
    with pytest.warns(UserWarning, match="outside the measured values"):
        suggest(model, FORMULAS[::9], goal=500)
    floored = fitted(KNOWN["formula"], (KNOWN["hard"] - 40).clip(0))
    with pytest.raises(ValueError, match=r"cannot judge a goal of -1: .* from 0 to inf"):
        suggest(floored, FORMULAS, goal=-1)
    with pytest.warns(UserWarning, match="every chance of beating it is 0"):
        assert not suggest(floored, FORMULAS[::9], goal="min")["chance"].any()
    of_noise = fitted(KNOWN["formula"], NOISE[0, :40], estimators=[Forest(16)])
    with pytest.warns(UserWarning, match="hardly better than a constant guess"):
        suggest(of_noise, FORMULAS[::9])


@pytest.mark.parametrize("seed", range(3))
def test_a_shortlist_equals_sorting_everything(seed):
    random = np.random.default_rng(seed)
    keys = random.integers(60, size=200)
    scores, inputs = random.integers(9, size=60)[keys], read_inputs([f"FeO{k}" for k in keys])
    shortlist, kept = Shortlist(10), np.empty(0, int)
    for rows in np.split(np.arange(200), np.sort(random.integers(200, size=6))):
        kept = np.r_[kept, rows][shortlist.add(inputs[rows], scores[rows, None], keys[rows])]
    distinct = pd.Series(scores)[~pd.Series(keys).duplicated()]
    assert kept.tolist() == distinct.sort_values(ascending=False, kind="stable").index[:10].tolist()
    assert shortlist.inputs.batch.entries == inputs[kept].batch.entries


def test_the_process_carries_a_trend_on_and_a_measurement_settles_its_neighbours():
    known, candidates = np.linspace(0, 1, 9)[:, None], np.array([[0.5], [2], [2.01], [-1]])
    y = (known[:, 0] - 0.5) / known.std()
    process = GaussianProcess(known, y, candidates, np.zeros(1, int))
    assert process.mean[1] > y.max() and process.mean[3] < y.min()
    before = process.deviation
    assert before[1] > 3 * before[0]
    process.assume_measured(1)
    assert process.deviation[2] < before[2] / 2 and process.deviation[3] > before[3] / 2
