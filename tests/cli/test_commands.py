import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import skptg
from skptg import PeriodicTable, PeriodicTableFeaturizer
from skptg.cli import main
from skptg.cli.featurize import BATCH_ROWS
from skptg.datasets import load_elements, load_formation_enthalpies
from skptg.descriptors.blocks import PRESETS
from skptg.gtm import LAYOUT_NAMES

FORMULAS, ENTHALPIES = (values[::35] for values in load_formation_enthalpies(return_X_y=True))
QUICK = "-d standard,fractions --folds 2"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"formula": FORMULAS, "H (eV)": ENTHALPIES}).to_csv("train.csv", index=False)


@pytest.fixture
def elements():
    frame = load_elements(subset="paper").frame.iloc[:12, :6].rename_axis("Element")
    frame.assign(remark="checked").to_csv("elements.csv")
    return frame


def invoke(command, content):
    if content is not None:
        Path("in.csv").write_text(content, encoding="utf-8")
    return CliRunner().invoke(main, command, catch_exceptions=False)


def run(command, content=None):
    result = invoke(command, content)
    assert result.exit_code == 0, result.stderr
    return result


def refusal(command, content=None):
    result = invoke(command, content)
    assert result.exit_code != 0
    assert not result.stdout
    return result.stderr


def frame_of(result):
    return pd.read_csv(io.StringIO(result.stdout), float_precision="round_trip")


def test_featurize_adds_columns_and_changes_nothing():
    result = run("featurize in.csv --table standard", "id, Formula \n007, NaCl\n\nNA, NaN\n")
    assert result.stdout == (
        "id,Formula ,standard mean group,standard mean period\n007,NaCl,9,3\nNA,NaN,8,2.5\n"
    )
    assert not result.stderr


@pytest.mark.parametrize("preset", PRESETS)
def test_descriptors_are_exactly_the_librarys(preset):
    formulas = ["Fe2O3", "CuSO4·5H2O", "Si", "NaN", "LiCoO2"]
    pd.DataFrame({"composition": formulas}).to_parquet("in.parquet")
    featurizer = PeriodicTableFeaturizer.from_preset(preset)
    frame = frame_of(run(f"featurize in.parquet --preset {preset}"))
    assert frame.columns.tolist() == ["composition", *featurizer.feature_labels()]
    np.testing.assert_array_equal(frame.iloc[:, 1:], featurizer.transform(formulas))


def test_descriptors_stay_on_their_rows_across_batches():
    formulas = np.resize(FORMULAS, BATCH_ROWS + 7)
    pd.DataFrame({"formula": formulas}).to_parquet("in.parquet")
    run("featurize in.parquet -o out.parquet")
    written = pd.read_parquet("out.parquet").set_index("formula")
    np.testing.assert_array_equal(written.index, formulas)
    np.testing.assert_array_equal(written, PeriodicTableFeaturizer().transform(formulas))


def test_featurize_takes_blocks_and_weights():
    result = run("featurize in.csv --blocks mean,spread --amounts weight", "formula\nFe70Cr30\n")
    featurizer = PeriodicTableFeaturizer(blocks=["mean", "spread"], amounts="weight")
    np.testing.assert_array_equal(frame_of(result).iloc[:, 1:], featurizer.transform(["Fe70Cr30"]))


def test_a_late_bad_row_is_named_and_leaves_no_file():
    message = refusal("featurize in.csv -o out.csv", "formula\n" + "He\n" * BATCH_ROWS + "\nXx2\n")
    assert f"row {BATCH_ROWS + 3}, 'Xx2'" in message
    assert "--on-error nan" in message
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "train.csv"]


def test_bad_rows_can_be_left_empty_and_are_counted_once():
    result = run("featurize in.csv --on-error nan", "formula,n\nXx,1\nH,2\n,3\nHe,4\n02-Feb,5\n")
    assert frame_of(result)["cone mean u1"].isna().tolist() == [True, False, True, False, True]
    assert result.stderr.count("Warning:") == 1
    assert "3 of 5 rows" in result.stderr
    assert "row 6, '02-Feb' is a date" in result.stderr


def test_new_columns_never_replace_old_ones():
    run("featurize train.csv -o once.csv")
    assert "--prefix" in refusal("featurize once.csv")
    twice = frame_of(run("featurize once.csv --prefix new_"))
    assert twice["new_cone mean u1"].equals(twice["cone mean u1"])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("composition,formula\nH,NaCl\n", ""),
        ("formula weight,Pretty_Formula\n58,NaCl\n", ""),
        ("sample,salt\nS1,NaCl\n", ""),
        ("substrate,material\nSi,NaCl\n", ""),
        ("NaCl\n", ""),
        ("formula,my salt\nH,NaCl\n", "--formula MY_SALT"),
        ("Salts\n\nformula\nNaCl\n", "--skip-rows 1"),
    ],
)
def test_the_formula_column_is_found(content, options):
    result = run(f"featurize in.csv --table standard {options}", content)
    assert result.stdout.endswith("NaCl,9,3\n")


@pytest.mark.parametrize(
    ("command", "content", "message"),
    [
        ("featurize in.csv", "a,b\nH,He\n", "any of 'a', 'b'. Choose with --formula"),
        ("featurize in.csv", "sample,y\nS1,1\nS2,2\n", "no obvious formula column"),
        ("featurize in.csv", "compound,salt\ntable salt,NaCl\n", "Choose 'salt' with --formula"),
        ("featurize in.csv --formula f", "f,f\nH,He\n", "2 columns called 'f'"),
        ("featurize in.csv -o out.parquet", "formula,a,a\nH,1,2\n", "distinct column names"),
        ("featurize train.csv --table round", None, "Unknown table"),
        ("featurize train.csv --table lost.json", None, "does not exist"),
        ("featurize train.csv -o ./train.csv", None, "also an input"),
        ("featurize train.csv -o out.ods", None, "end its name in .csv"),
        ("demo --plot lost/plot.png", None, "does not exist"),
        ("compare train.csv --plot plot.html", None, "end its name in .png"),
        ("compare in.csv", "formula,a,b\nH,1.5,2.5\n", "Choose with --target"),
        ("compare in.csv", "formula,id,kind\nH,1,gas\n", "Choose with --target"),
        ("compare in.csv", "formula,y\nH,1.5\nHe,low\nLi,low\n", "row 3 has 'low'"),
        ("compare train.csv --target formula", None, "already in use"),
        ("table in.csv", "symbol,a\nH,1\nTotal,1\n", "row 3 has 'Total'"),
        ("table in.csv", "symbol,a\nH,1\nH,2\n", "each element once"),
        ("table in.csv", "symbol,a\nH,1\nHe,\n", "'a' in row 3. Use --impute"),
        ("table --layout 2x2", None, "fewer nodes (4)"),
    ],
)
def test_a_mistake_gets_one_line(command, content, message):
    (line,) = (line for line in refusal(command, content).splitlines() if ": taking " not in line)
    assert message in line


def test_a_link_to_the_input_is_not_written_over():
    Path("link.csv").hardlink_to("train.csv")
    assert "also an input" in refusal("featurize train.csv -o link.csv")


def test_compare_gives_the_librarys_scores_from_a_messy_file():
    messy = pd.DataFrame({" Formula": [*FORMULAS, "Total", "Si"], "H": [*ENTHALPIES, -50, None]})
    messy.assign(source="book").to_csv("in.csv", sep=";", decimal=",", encoding="utf-8-sig")
    result = run(f"compare in.csv {QUICK} --drop-bad-rows -o out.csv --plot out.svg")
    expected = skptg.compare_descriptors(FORMULAS, ENTHALPIES, ["standard", "fractions"], cv=2)
    written = pd.read_csv("out.csv", index_col="descriptor")
    pd.testing.assert_series_equal(written["mae"], expected.summary["mae"], check_names=False)
    assert "taking 'H' as the target" in result.stderr
    assert "2 of 63 rows are left out" in result.stderr
    assert "<svg" in Path("out.svg").read_text()


def test_compare_takes_classes():
    classes = np.where(ENTHALPIES < -1.5, "stable", "less so")
    pd.DataFrame({"formula": FORMULAS, "kind": classes}).to_excel("in.xlsx", index=False)
    assert "ExtraTreesClassifier" in run(f"compare in.xlsx {QUICK}").stdout


def test_a_learned_table_is_the_librarys_and_serves_featurize(elements):
    result = run("table elements.csv --layout 4x5 --seed 3 -o table.json --plot table.html")
    generator = skptg.PeriodicTableGenerator(skptg.Layout.rectangle(4, 5), random_state=3)
    expected = generator.fit(elements).table_
    assert result.stdout == f"{expected}\n"
    assert "leaving out 'remark'" in result.stderr
    assert "plotly" in Path("table.html").read_text(encoding="utf-8")
    described = frame_of(run("featurize in.csv --table table.json", "formula\nLi\n"))
    assert described.iloc[0, 1:].tolist() == expected.coordinates.loc["Li"].tolist()


def test_coordinates_are_written_beside_the_elements_own_columns(elements):
    elements.iloc[3, 1] = np.nan
    elements.assign(cas="1333-74-0")[::-1].to_csv("in.csv")
    for output in "table.json", "out.csv":
        run(f"table in.csv --impute --ignore cas --preset paper -o {output}")
    written = pd.read_csv("out.csv", index_col="Element")
    pd.testing.assert_frame_equal(written[elements.columns], elements[::-1])
    coordinates = PeriodicTable.load("table.json").coordinates
    np.testing.assert_allclose(written[["u1", "u2"]], coordinates.loc[written.index])


def test_a_table_for_a_target_is_the_librarys():
    run("table train.csv --target 'h (ev)' --layout cone -o out.csv")
    generator = skptg.SupervisedTableGenerator("cone", random_state=0)
    expected = generator.fit(FORMULAS, ENTHALPIES).table_.coordinates
    written = pd.read_csv("out.csv", index_col="symbol")
    pd.testing.assert_frame_equal(written, expected, check_names=False)


def test_predictions_are_the_librarys_and_stay_on_their_rows():
    content = "Candidates\nid;formula\n01;CaO\n02;Xx\n03;XeO3\n04;OgO\n"
    options = "--skip-rows 0 --skip-rows 1 --on-error nan --coverage 0.8 --effort quick"
    result = run(f"predict train.csv in.csv {options}", content)
    model = skptg.PeriodicTableRegressor(effort="quick", random_state=0).fit(FORMULAS, ENTHALPIES)
    frame = frame_of(result).set_index("formula")
    expected = [*model.predict(["CaO"]), *model.predict_interval(["CaO"], coverage=0.8)[0]]
    np.testing.assert_allclose(frame.loc["CaO", "predicted":"upper"].tolist(), expected, rtol=1e-4)
    assert frame["predicted"].isna().tolist() == [False, True, False, True]
    assert frame.loc["XeO3", "unseen elements"] == "Xe"
    assert f"MAE {model.validation_mae_:.4g} " in " ".join(result.stderr.split())


def test_faults_in_the_candidates_show_before_training():
    Path("few.csv").write_text("formula,y\nSi,1.5\n")  # Training on this would fail.
    assert "row 3, 'Xx'" in refusal("predict few.csv in.csv", "formula\nSi\nXx\n")
    assert "--prefix" in refusal("predict few.csv in.csv", "formula,predicted\nSi,1\n")
    assert "in.csv" not in refusal("predict few.csv in.csv", "formula\nSi\n")


def test_the_demo_prints_a_table_a_ranking_and_predictions():
    table, ranking, predictions = run("demo --plot demo.svg").stdout.rsplit("\n\n", 2)
    assert set(load_elements().frame.index) <= set(table.split())
    assert all(name in ranking for name in ("learned square", "magpie", "full"))
    assert "failed" not in ranking
    rows = {name: cells for name, *cells in map(str.split, predictions.splitlines())}
    predicted, lower, upper, measured = map(float, rows["MgO"][:4])
    assert lower < predicted < upper
    assert predicted == pytest.approx(measured, abs=0.5)
    assert "no Xe in training" in " ".join(rows["XeF4"])
    assert "<svg" in Path("demo.svg").read_text(encoding="utf-8")


def test_options_that_would_be_ignored_are_refused():
    assert "need --target" in refusal("table train.csv --formula formula")
    assert "do not go with --target" in refusal("table train.csv --target y --impute")
    assert "need a FILE" in refusal("table --target y")
    assert "once for each file" in refusal("featurize train.csv --sep , --sep ,")


def test_the_help_names_every_layout():
    text = run("table --help").stdout
    assert all(name in text for name in LAYOUT_NAMES)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "skptg", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "featurize" in result.stdout
    assert not any(name in result.stderr for name in ("numpy", "pyarrow", "tqdm"))


@pytest.mark.parametrize(
    "command",
    ["compare {} -d standard --folds 2 -o out.csv", "predict {0} {0} --effort quick -o out.csv"],
)
def test_weights_give_the_same_result_as_the_atoms_that_they_stand_for(command):
    shares = np.random.default_rng(0).uniform(1, 30, (30, 2)).round(1)
    alloys = [f"Ti-{aluminium}Al-{tungsten}W" for aluminium, tungsten in shares]
    atoms = [skptg.parse_formula(alloy, amounts="weight").items() for alloy in alloys]
    spelled = ["".join(f"{symbol}{share}" for symbol, share in terms) for terms in atoms]
    results = []
    for formulas, option in [(alloys, " --amounts weight"), (spelled, "")]:
        pd.DataFrame({"formula": formulas, "y": shares @ [1, 2]}).to_csv("a.csv", index=False)
        run(command.format("a.csv") + option)
        results.append(pd.read_csv("out.csv").filter(regex="(?i)^(mae|predicted)$").to_numpy())
    assert results[0].size
    np.testing.assert_allclose(*results, rtol=0.02)


STEELS = "T,C,Si,Mn,Cr,HV\n865,0.35,0.21,0.77,,235\n870,0.4,0.3,0.74,1.1,249\n"
GLASSES = 'Material;W% SiO2;"Na2O, wt%";P;Tg\nsoda;75,5;24,5;1;750\npure;100;-;1;1450\n'


@pytest.mark.parametrize(
    ("content", "columns", "options"),
    [
        (STEELS, {"C": [0.35, 0.4], "Si": [0.21, 0.3], "Mn": [0.77, 0.74], "Cr": [0, 1.1]},
         {"amounts": "weight", "balance": "Fe"}),
        (GLASSES, {"SiO2": [75.5, 100], "Na2O": [24.5, 0]}, {"amounts": "weight"}),
        ("Alloy,Fe,Cr,V\n304,82%,18%,7.1\n", {"Fe": [82], "Cr": [18]}, {}),
        ("phase,Fe,Cr\nBCC,82,18\n", {"Fe": [82], "Cr": [18]}, {}),
        ("Ni (at%),Al (at%)\nbal.,25\nbal.,50\n", {"Ni": [75, 50], "Al": [25, 50]}, {}),
        ("Co,Cr,Ni\n1,1,1\n1,2,1\n", {"Co": [1, 1], "Cr": [1, 2], "Ni": [1, 1]},
         {"normalize": True}),
    ],
)  # fmt: skip
def test_the_error_for_components_gives_a_command_that_works(content, columns, options):
    command = refusal("featurize in.csv --table standard", content).split("\n  skptg ")[1]
    formulas = skptg.compositions_from_columns(pd.DataFrame(columns), **options)
    expected = PeriodicTableFeaturizer("standard").transform(formulas)
    np.testing.assert_allclose(frame_of(run(command)).iloc[:, -2:], expected)


def test_an_unknown_balance_is_asked_for_and_formulas_that_agree_are_used():
    assert "--balance ELEMENT" in refusal("featurize in.csv", "Cr,Ni\n18,8\n")
    assert "taking 'name'" in run("featurize in.csv", "name,Fe,Cr\nFe82Cr18,82,18\n").stderr


def test_components_need_a_balance_or_a_whole():
    message = refusal("featurize in.csv --components C,Si,Mn,Cr", STEELS)
    assert "2 of 2 rows" in message
    assert "--balance" in message
    assert "no column 'Mo'" in refusal("featurize in.csv --components C,Mo --balance Fe")
    assert "need --components" in refusal("featurize train.csv --balance Fe")
    assert "--total 100" in refusal("featurize in.csv --components Si --balance Al")


def test_rows_of_units_or_averages_are_no_alloys():
    content = "id,T,Cr,Ni\n,(K),-,\na,300,18,8\niron,300,,\nMean,300,9,4\n"
    result = run("featurize in.csv --components Cr,Ni --balance Fe --on-error nan", content)
    assert frame_of(result)["cone mean u1"].isna().tolist() == [True, False, False, True]


def test_a_steel_is_by_weight_whatever_its_capitals():
    options = "--components C,Si,Mn,Cr --balance Fe"
    expected = frame_of(run(f"featurize in.csv {options} --amounts weight", STEELS))
    found = frame_of(run(f"featurize in.csv {options}", STEELS.lower()))
    assert found["cone mean u1"].equals(expected["cone mean u1"])


def test_a_header_can_say_that_formulas_are_by_weight():
    stated = run("featurize in.csv", "Composition (wt%)\nFe70Cr30\n")
    assert stated.stdout == run("featurize in.csv --amounts weight").stdout
    assert stated.stdout != run("featurize in.csv --amounts atoms").stdout


@pytest.mark.parametrize(
    "command",
    [
        "compare {} -d standard --folds 2",
        "predict {0} {0} --effort quick",
        "table {} --target y --layout cone",
    ],
)
def test_components_give_the_same_result_as_their_formulas(command):
    shares = np.random.default_rng(0).uniform(1, 30, (30, 2)).round(1)
    alloys = pd.DataFrame(shares, columns=["Al (wt%)", "W (wt%)"])
    formulas = skptg.compositions_from_columns(alloys, balance="Ti").to_frame()
    results = []
    for frame, options in [(formulas, ""), (alloys, "--components Al,W --balance Ti")]:
        frame.assign(y=shares @ [1, 2]).to_csv("a.csv", index=False)
        run(f"{command.format('a.csv')} {options} -o out.csv")
        results.append(pd.read_csv("out.csv").filter(regex="^(mae|predicted|u1)$").to_numpy())
    assert results[0].size
    np.testing.assert_allclose(*results)


def test_every_kind_of_bad_row_is_dropped_and_listed():
    bad_rows = ["Xx,1", "OgO,1", "Si,", "Si,about 2", "Si,<1E-10", 'Si,"1,5"', "Si,1,5", "Si"]
    content = Path("train.csv").read_text() + "\n".join(bad_rows)
    assert "--drop-bad-rows" in refusal(f"compare in.csv {QUICK}", content)
    result = run(f"compare in.csv {QUICK} --drop-bad-rows --bad-rows bad.csv -o dropped.csv")
    run(f"compare train.csv {QUICK} -o clean.csv")
    assert pd.read_csv("dropped.csv")["mae"].equals(pd.read_csv("clean.csv")["mae"])
    assert f"8 of {len(FORMULAS) + 8} rows are left out" in result.stderr
    listed = pd.read_csv("bad.csv")
    assert listed["row"].tolist() == list(range(len(FORMULAS) + 2, len(FORMULAS) + 10))
    assert "--limit-as-value" in listed["reason"][4]


def test_every_row_left_empty_is_listed_and_keeps_its_cells():
    content = "formula,n\n" + "Xx,2\n" * 6 + "H,1\n" * BATCH_ROWS + "OgO,3\nHe,4,5\nLi,6\n"
    result = run("featurize in.csv --on-error nan --bad-rows bad.xlsx", content)
    listed = pd.read_excel("bad.xlsx").set_index("row")["reason"]
    assert listed.index.tolist() == [*range(2, 8), BATCH_ROWS + 8, BATCH_ROWS + 9]
    assert "has no Og" in listed[BATCH_ROWS + 8]
    assert result.stderr.count("Warning:") == 1
    assert f"8 of {BATCH_ROWS + 9:,} rows" in result.stderr
    assert '\nHe,"4,5",,,\n' in result.stdout
