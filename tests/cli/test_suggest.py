"""suggest, and predict with --top."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from skptg import PeriodicTableClassifier, PeriodicTableRegressor
from skptg.cli import main
from skptg.cli.new_rows import BATCH_ROWS
from skptg.discovery import composition_grid, suggest
from skptg.ensemble import Forest, RuleOfMixtures

GRID = composition_grid({"Cr": (4, 40), "Ni": (4, 40)}, step=4, balance="Fe").reset_index()
NEW = pd.DataFrame({"id": [f"{number:03}" for number in GRID.index], "formula": GRID["formula"]})
LAB = GRID[::7].merge(pd.DataFrame({"T (K)": [300, 900], "gas": ["air", "Ar, dry"]}), "cross")
LAB["gas"] = np.resize(["air", "air", "Ar, dry"], len(LAB))
LAB["hard"] = 2 * LAB["Cr"] + LAB["Ni"] + LAB["T (K)"] / 20
LAB["tough"] = 100 - 2 * LAB["Cr"] + 20 * (LAB["gas"] == "air")
QUICK = {"pretrained": False, "effort": "quick", "random_state": 0}
MEMBERS = [Forest(8), RuleOfMixtures()]
SET = "--conditions 't (k)=300,900' --conditions gas=AIR --conditions 'gas=Ar, dry'"


@pytest.fixture(scope="module")
def models():
    def regressor(X, y):
        return PeriodicTableRegressor(estimators=MEMBERS, **QUICK).fit(X, y)

    classifier = PeriodicTableClassifier(estimators=MEMBERS[:1], **QUICK)
    return {
        "one": regressor(LAB["formula"][::2], LAB["hard"][::2]),
        "two": regressor(LAB[["formula", "T (K)", "gas"]], LAB[["hard", "tough"]]),
        "classes": classifier.fit(LAB["formula"], np.where(LAB["Cr"] > 20, ">=20", "low")),
    }


@pytest.fixture(scope="module")
def saved(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("suggest")
    for name, model in models.items():
        model.save(folder / f"{name}.skptg")
    NEW.to_csv(folder / "new.csv", index=False)
    return folder


@pytest.fixture(autouse=True)
def folder(saved, monkeypatch):
    monkeypatch.chdir(saved)


def run(command):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout), dtype={"id": str})


def test_the_command_gives_what_the_function_does(models):
    rows = run(f"suggest two.skptg new.csv -n 3 --goal hard=max --limits tough=70, {SET}")
    conditions = {"T (K)": [300, 900], "gas": ["air", "Ar, dry"]}
    options = {"limits": {"tough": (70, None)}, "conditions": conditions}
    expected = suggest(models["two"], NEW, 3, {"hard": "max"}, **options).reset_index(drop=True)
    assert rows.columns.tolist() == expected.columns.tolist()
    shown = expected.columns[~expected.columns.str.endswith("reason")]
    pd.testing.assert_frame_equal(rows[shown], expected[shown], check_dtype=False)


def test_earlier_batches_can_be_excluded():
    batches = []
    for excluded in ("", "--exclude 0.csv", "--exclude 0.csv --exclude 1.csv"):
        batches.append(run(f"suggest one.skptg new.csv --goal min {excluded}"))
        batches[-1].to_csv(f"{len(batches) - 1}.csv", index=False)
    assert pd.concat([*batches, LAB[::2]])["formula"].is_unique


def test_bad_rows_are_left_out_only_if_asked():
    pd.DataFrame({"formula": ["SiOx", "FeCr", "Fe7Cr"]}).to_csv("bad.csv", index=False)
    assert "row 2, 'SiOx'" in CliRunner().invoke(main, "suggest one.skptg bad.csv").stderr
    assert run("suggest one.skptg bad.csv -n 1 --drop-bad-rows")["formula"].tolist() == ["FeCr"]
    rows = run("predict one.skptg bad.csv --top 5 --on-error nan")
    assert rows["formula"].tolist() == ["FeCr", "Fe7Cr"]


@pytest.mark.parametrize(("goal", "miss"), [("max", np.negative), ("min", np.positive), (60, None)])
def test_top_is_the_head_of_the_sorted_predictions(goal, miss):
    everything = run("predict one.skptg new.csv")
    key = miss or (lambda predicted: (predicted - goal).abs())
    expected = everything.sort_values("predicted", key=key, kind="stable", ignore_index=True)[:7]
    top = run(f"predict one.skptg new.csv --top 7 --goal {goal}")
    pd.testing.assert_frame_equal(top, expected, check_dtype=False)


def test_top_spans_the_batches_of_a_long_file():
    formulas = np.full(BATCH_ROWS + 9, "Fe7Ni", object)
    formulas[[5, -2]] = "Fe3Cr", "Fe3Cr2"
    pd.DataFrame({"formula": formulas}).rename_axis("row").to_parquet("long.parquet", index=True)
    assert run("predict one.skptg long.parquet --top 3")["row"].tolist() == [BATCH_ROWS + 7, 5, 0]


def test_a_class_is_a_goal(models):
    chances = models["classes"].predict_proba(NEW["formula"])[:, 0]
    top = run("predict classes.skptg new.csv --top 1 --goal >=20")
    assert top["probability"].item() == pytest.approx(chances.max())
    assert (run("suggest classes.skptg new.csv --goal low")["predicted"] == "low").all()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("suggest two.skptg new.csv", "must start with a name that the model knows"),
        ("suggest one.skptg new.csv --goal cost=min", "It knows 'hard'"),
        ("suggest one.skptg new.csv --goal 1,5", "max, min or a number"),
        ("suggest one.skptg new.csv --goal min --goal max", "only once"),
        ("suggest one.skptg new.csv --limits hard=5", "give LOW,HIGH"),
        ("suggest one.skptg new.csv --exclude new.csv", "No candidates are left"),
        ("suggest one.skptg new.csv --conditions T=300", "fitted without any"),
        ("suggest two.skptg new.csv --goal hard=max", "set them with --conditions"),
        ("suggest two.skptg new.csv --goal hard=max --conditions gas=He", "cannot judge 'He'"),
        ("suggest new.csv one.skptg", "new.csv is no model"),
        ("predict one.skptg new.csv --goal min", "give --top N too"),
        ("predict classes.skptg new.csv --top 3", "--goal must be one of '>=20', 'low'"),
    ],
)
def test_refusals(command, message):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code and not result.stdout
    assert message in result.stderr
