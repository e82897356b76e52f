"""fit, predict and compare on tables with conditions, classes and several targets."""

import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import skptg
from skptg.cli import main
from skptg.cli.new_rows import BATCH_ROWS
from skptg.datasets import load_formation_enthalpies
from skptg.io.conditions import possible_conditions
from skptg.io.reading import read_rows
from skptg.io.rows import InputFile

FORMULAS, ENTHALPIES = (values[::140] for values in load_formation_enthalpies(return_X_y=True))
LAB = pd.DataFrame({"formula": np.repeat(FORMULAS, 3), "T": [300, 600, 900] * len(FORMULAS)})
LAB["y"] = (np.repeat(ENTHALPIES, 3) / 10 + LAB["T"] / 100).round(4)
NEW = pd.DataFrame({"formula": FORMULAS[1], "T": [300, 600, 900]})
ALLOYS = pd.DataFrame(
    np.random.default_rng(0).uniform(1, 30, (20, 2)).round(1), columns=["Al", "W"]
)
SPELLED = [f"Ti-{aluminium}Al-{tungsten}W" for aluminium, tungsten in ALLOYS.to_numpy()]
STRENGTHS = ALLOYS @ [1, 2]
QUICK = "-d standard,fractions --folds 3"
FIT = "fit --effort quick --no-pretrained"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(lab=LAB, new=NEW)


@pytest.fixture(scope="module")
def model():
    return skptg.PeriodicTableRegressor(random_state=0).fit(LAB[["formula", "T"]], LAB["y"])


def quick_model():
    return skptg.PeriodicTableRegressor(effort="quick", pretrained=False, random_state=0)


def save(**frames):
    for name, frame in frames.items():
        pd.DataFrame(frame).to_csv(f"{name}.csv", index=False)


def run(command):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def refusal(command):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code != 0
    assert not result.stdout
    return result.stderr


def output(command):
    return pd.read_csv(io.StringIO(run(command).stdout))


def test_a_saved_model_training_on_the_spot_and_python_all_agree(model):
    fitted = run("fit lab.csv --with t -o lab.model --plot fit.svg")
    model.save("python.skptg")
    expected = model.assess(NEW, coverage=0.8)
    for source in ("lab.model", "python.skptg", "lab.csv --with T"):
        found = output(f"predict {source} new.csv --coverage 0.8")
        assert set(found) == {*NEW, *expected, "unseen elements"}
        assert list(found)[2:6] == ["predicted", "lower", "upper", "unseen elements"]
        numbers = ["predicted", "lower", "upper", "nearest_value"]
        np.testing.assert_allclose(found[numbers], expected[numbers], rtol=1e-5)
    np.testing.assert_allclose(found["predicted"], [3, 6, 9], atol=0.5)
    np.testing.assert_allclose(skptg.load_model("lab.model").predict(NEW), found["predicted"])

    lines = [line.split() for line in fitted.stderr.splitlines()]
    summary = model.validation_summary_
    assert " ".join(f"new {kind}" for kind in summary.index).split() in lines
    assert ["MAE", *map("{:.4g}".format, summary["mae"])] in lines
    assert f"{summary['baseline_mae'].iloc[0]:.4g}" in fitted.stderr
    figure = Path("fit.svg").read_text(encoding="utf-8")
    assert "Held out by" in figure
    assert "within interval" in figure


def test_a_column_that_both_files_have_is_asked_about():
    assert "leaving out 'T'" in run(f"{FIT} lab.csv --target y -o m.skptg").stderr
    save(bare=NEW.assign(T=None, y=[1, 2, 3]))
    for source in ("m.skptg", "lab.csv --target y --effort quick"):
        message = refusal(f"predict {source} new.csv")
        assert all(word in message for word in ("'T'", "--with", "--formula-only"))
        assert np.ptp(output(f"predict {source} new.csv --formula-only")["predicted"]) < 1e-5
    assert len(output("predict m.skptg bare.csv")) == 3
    run(f"{FIT} lab.csv --target y --formula-only -o chosen.skptg")
    assert "do not depend on 'T'" in run("predict chosen.skptg new.csv").stderr


def test_only_numbers_and_a_few_categories_might_be_conditions():
    count = np.arange(12)
    conditions = {
        "T": 300 + 50 * count,
        "anneal": ["300 K", "400 K"] * 6,
        "process": ["cast", "wrought", None] * 4,
        "Space group #": [225, 62] * 6,
        "refractive index": count / 7,
        "reference temperature": [20, 25] * 6,
    }
    others = {
        "n": count[::-1] + 101,
        "Sample ID": count * 37,
        "No.": count // 2,
        "label": [f"S{n}" for n in count],
        "operator name": ["Ada", "Bo"] * 6,
        "Notes": ["cracked", "fine"] * 6,
        "paper": [f"10.1016/j.{n}" for n in count],
        "pressure": 1,
        "blank": None,
    }
    save(wide=conditions | others)
    rows = read_rows(InputFile(Path("wide.csv")))
    assert [rows.names[i] for i in possible_conditions(rows, [])] == list(conditions)


def test_zeros_and_ones_are_classified():
    save(classes=LAB.assign(y=(LAB["T"] > 500).astype(int)))
    fitted = run(f"{FIT} classes.csv --with T -o m.skptg --plot fit.svg")
    assert "taken as classes" in fitted.stderr
    assert "ROC AUC" in fitted.stderr
    run("predict m.skptg new.csv -o out.parquet")
    found = pd.read_parquet("out.parquet")
    assert found["predicted"].astype(str).tolist() == ["0", "1", "1"]
    assert "lower" not in found
    expected = skptg.load_model("m.skptg").assess(NEW)["probability"]
    np.testing.assert_allclose(found["probability"], expected)
    assert "--coverage is for quantities" in refusal("predict m.skptg new.csv --coverage 0.8")
    assert "lower" in output(
        "predict classes.csv new.csv --with T --task regression --effort quick"
    )


def test_several_targets_have_gaps_scales_and_bounds_of_their_own():
    both = LAB.assign(rate=10 ** -LAB["y"])
    both.loc[::4, "y"] = both.loc[::5, "rate"] = np.nan
    save(both=both)
    options = "both.csv --with T --target y --target rate"
    assert "row 2, it has no value for any target" in refusal(f"fit {options} -o m.skptg")
    options += " --drop-bad-rows"
    fitted = run(f"{FIT} {options} --bounds 2,9.05 --bounds 0, -o m.skptg")
    assert "logarithm of 'rate'" in fitted.stderr
    assert "logarithm of 'y'" not in fitted.stderr
    found = output("predict m.skptg new.csv --coverage 0.95")
    upper_y, upper_rate = found.filter(like="upper").to_numpy().T
    assert upper_y.max() == 9.05
    assert 0 < upper_rate.max() < 1
    predicted = found.filter(like="predicted")
    assert [name[0] for name in predicted] == ["y", "r"]
    np.testing.assert_allclose(-np.log10(predicted.iloc[:, 1]), [3, 6, 9], atol=0.7)

    compared = run(f"compare {options} {QUICK} -o out.csv --plot out.svg")
    assert pd.read_csv("out.csv")["target"].tolist() == ["y", "y", "rate", "rate"]
    assert compared.stdout.startswith(f"y\nExtraTreesRegressor on {both['y'].count()} rows")
    assert "logarithm" not in run(f"compare {options} {QUICK} --scale linear").stderr


def test_numbers_can_be_categories_however_they_are_spelled():
    run(f"{FIT} lab.csv --category T -o m.skptg")
    save(floats=NEW.assign(T=[300.0, 600.0, 450.0]))
    found = output("predict m.skptg floats.csv")
    assert found["predicted"][:2].equals(output("predict m.skptg new.csv")["predicted"][:2])
    assert not found["in_domain"][2]
    assert "T" in found["reason"][2]


def test_a_category_is_known_in_any_letter_case():
    names = {300: "cast", 600: "rolled", 900: "SPS"}
    save(lab=LAB.replace({"T": names}), new=NEW.assign(T=["CAST", "Rolled", "sps"]))
    np.testing.assert_allclose(
        output("predict lab.csv new.csv --with T --effort quick")["predicted"], [3, 6, 9], atol=0.5
    )


def test_groups_reach_the_validation():
    papers = np.arange(len(LAB)) // 9
    save(papers=LAB.assign(paper=papers))
    run(f"{FIT} papers.csv --with T --group paper -o m.skptg")
    expected = quick_model().fit(LAB[list(NEW)], LAB["y"], papers)
    assert skptg.load_model("m.skptg").validation_mae_ == pytest.approx(expected.validation_mae_)


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        ("--group paper --scoring r2", {"cv": 3, "groups": LAB.index // 9, "scoring": "r2"}),
        ("--split element", {"cv": skptg.CompositionKFold(3, "element")}),
    ],
)
def test_compare_passes_on_conditions_folds_and_scoring(options, keywords):
    save(papers=LAB.assign(paper=LAB.index // 9))
    result = run(f"compare papers.csv --target y --with T {QUICK} {options} -o out.csv")
    names = ["standard", "fractions"]
    expected = skptg.compare_descriptors(LAB[list(NEW)], LAB["y"], names, **keywords)
    np.testing.assert_allclose(pd.read_csv("out.csv")["mae"], expected.summary["mae"])
    assert f"ranked by {expected.metric_label}" in result.stdout


def test_an_unknown_score_is_refused_with_the_known_ones():
    assert "must be mae, rmse" in refusal("compare lab.csv --with T --scoring mea")


def test_a_model_of_formulas_by_weight_reads_new_ones_by_weight():
    save(alloys={"mix": SPELLED, "y": STRENGTHS})
    run(f"{FIT} alloys.csv --formula mix --amounts weight -o m.skptg")
    save(
        same={"formula": ["Si"], "mix": ["Ti80W20"]},
        renamed={"formula": ["Ti80W20"]},
        stated={"Composition (at%)": ["Ti80W20"]},
    )
    loaded = skptg.load_model("m.skptg")
    by_weight = loaded.predict(["Ti80W20"])
    in_atoms = loaded.set_params(amounts="atoms").predict(["Ti80W20"])
    assert abs(by_weight - in_atoms) > 1
    for new, expected in [
        ("same.csv", by_weight),
        ("renamed.csv", by_weight),
        ("renamed.csv --new-amounts atoms", in_atoms),
        ("stated.csv", in_atoms),
    ]:
        np.testing.assert_allclose(output(f"predict m.skptg {new}")["predicted"], expected)
    assert "contradicts" in refusal("predict m.skptg stated.csv --amounts weight")


def test_a_model_of_components_remembers_them():
    save(alloys=ALLOYS.assign(y=STRENGTHS, Nb=0))
    run(f"{FIT} alloys.csv --target y --components Al,W --balance Ti --amounts weight -o m.skptg")
    save(
        same={"W": [20], "Al": [5], "Mo": [0]},
        spelled={"formula": ["Ti75Al5W20"]},
        more={"W": [20], "Al": [5], "Nb": [9]},
    )
    weighed = [skptg.parse_formula(f, amounts="weight") for f in ("Ti75Al5W20", "Ti66Al5W20Nb9")]
    with pytest.warns(skptg.models.UnseenElementWarning):
        plain, with_niobium = skptg.load_model("m.skptg").predict(weighed)
    assert "--new-amounts" in refusal("predict m.skptg spelled.csv")
    assert "'Nb'" in refusal("predict m.skptg more.csv")
    for new, expected in [
        ("same.csv", plain),
        ("spelled.csv --new-amounts weight", plain),
        ("more.csv --components Al,W,Nb", with_niobium),
    ]:
        assert output(f"predict m.skptg {new}")["predicted"][0] == pytest.approx(expected, 1e-4)


def test_a_refit_in_python_forgets_the_file():
    run(f"{FIT} lab.csv --target y -o m.skptg")
    skptg.load_model("m.skptg").fit(FORMULAS, ENTHALPIES).save("m.skptg")
    assert len(output("predict m.skptg new.csv")) == 3


def test_batches_give_the_same_rows_even_if_one_is_wholly_bad(model):
    model.save("m.skptg")
    few = pd.DataFrame({"formula": ["OgO", "CaO", "XeO3", "FeS"], "T": [1, 300, None, "hot"]})
    unreadable = pd.DataFrame({"formula": [""] * BATCH_ROWS, "T": 1})
    save(few=few, many=pd.concat([unreadable, few]))
    run("predict m.skptg few.csv --on-error nan -o few.parquet")
    result = run("predict m.skptg many.csv --on-error nan -o many.parquet")
    assert f"{BATCH_ROWS + 2:,} of {BATCH_ROWS + 4:,} rows" in result.stderr
    alone, last = pd.read_parquet("few.parquet"), pd.read_parquet("many.parquet")[BATCH_ROWS:]
    pd.testing.assert_frame_equal(last.reset_index(drop=True), alone, rtol=1e-5)
    assert alone["predicted"].notna().tolist() == [False, True, True, False]


def test_what_is_no_usable_model_is_refused(model):
    model.save("m.skptg")
    Path("cut").write_bytes(Path("m.skptg").read_bytes()[:-200])
    Path("empty.skptg").touch()
    Path("pickled").write_bytes(pickle.dumps(model))
    with zipfile.ZipFile("newer", "w") as file:
        file.writestr("model.json", json.dumps({"format": "skptg model", "version": 99}))
    save(bare=NEW[["formula"]])
    for arguments, message in [
        ("cut new.csv", "is damaged"),
        ("empty.skptg new.csv", "is damaged"),
        ("pickled new.csv", "from_pickle"),
        ("newer new.csv", "upgrade skptg"),
        ("new.csv m.skptg", "Give it first"),
        ("m.skptg bare.csv", "no column 'T', which is a condition"),
        ("m.skptg new.csv --with T --seed 0", "--with, --seed would have no effect"),
        ("m.skptg new.csv --bounds 0, --scale auto", "--scale, --bounds would have no effect"),
        ("m.skptg new.csv --no-pretrained", "--no-pretrained would have no effect"),
        ("m.skptg new.csv --formula-only", "needs 'T'"),
        ("m.skptg new.csv --sep ; --sep ,", "each reading option once"),
    ]:
        assert message in refusal(f"predict {arguments}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target y --with size", r"Did you mean 'Size ($\mu$m)'?"),
        ("--target y --with y", "already in use"),
        ("--target y --with formula", "gives the formulas"),
        ("--target y --with blank", "empty in every row"),
        ("--target y --with T --formula-only", "does not go with"),
        ("--target y --target kind", "One model learns one kind"),
        ("--target y --target blank", "no value in any usable row"),
        ("--target kind --scale log", "--scale is for quantities"),
        ("--target kind --bounds 0,1", "--bounds is for quantities"),
        ("--target y --bounds 0,10 --bounds 0,10", "once for each --target"),
        ("--target y --bounds 5", "LOW,HIGH"),
        ("--target y --group blank", "no group in 'blank'"),
        ("--target coded", "'coded' is -999"),
        ("--target coded --scale log --allow-codes", "--scale log needs positive values"),
    ],
)
def test_fit_names_a_mistake_and_writes_nothing(options, message):
    coded = LAB["y"].mask(LAB.index == 4, -999)
    more = {"blank": None, "kind": LAB["T"].map("at {}".format), r"Size ($\mu$m)": 1}
    save(wide=LAB.assign(coded=coded, **more))
    assert message in refusal(f"fit wide.csv {options} -o m.skptg")
    assert not Path("m.skptg").exists()


def test_a_model_is_not_written_over_a_table():
    assert "no table" in refusal("fit lab.csv --with T -o new.csv")


@pytest.mark.parametrize(
    "command",
    [
        "table lab.csv --target y --target T",
        "discover lab.csv --target=y --target=T",
        "featurize lab.csv --formula T --formula formula",
        "compare lab.csv --group T --group y",
        "fit lab.csv -o a.skptg --output b.skptg",
    ],
)
def test_a_second_value_does_not_replace_the_first(command):
    assert "takes one --" in refusal(command)


def test_a_saved_model_keeps_its_effort_and_gives_the_same_report():
    save(few=LAB[:18])
    run(f"{FIT} few.csv --with T -o m.skptg --report fit.html")
    run("predict m.skptg new.csv --report predict.html")
    page = Path("fit.html").read_text(encoding="utf-8")
    assert "Suspected data errors" in page
    assert page == Path("predict.html").read_text(encoding="utf-8")
    saved = skptg.load_model("m.skptg")
    assert (saved.effort, saved.pretrained) == ("quick", False)
