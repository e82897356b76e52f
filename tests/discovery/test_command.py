import pandas as pd
import pytest
from click.testing import CliRunner
from pymatgen.core import Element

from skptg.cli import main


@pytest.fixture
def run(halides, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = halides
    examples = X.assign(
        formula=X.sum(axis=1), forms=pd.Series(y).map({"forms": "Y", "absent": "N"})
    )

    def run(*arguments, change=lambda frame: frame):
        change(examples.copy()).to_csv("known.csv", index=False, sep=";")
        return CliRunner().invoke(main, ["discover", "known.csv", *arguments])

    return run


def with_cell(row, column, text):
    return lambda frame: frame.assign(**{column: frame[column].mask(frame.index == row, text)})


def test_the_whole_workflow(run, tmp_path):
    (tmp_path / "salts.csv").write_text("X,H (kJ)\nF,-577\nCl,-411\nBr,\nI,-288\n")
    result = run(
        *("--folds=2", "--try=A=Cs,Li", "--try=B=Zn", "--try=X=F,I", "--attributes=salts.csv"),
        *("--amounts=ABX3", "--member=discriminant", "--member=estimates"),
        *("--function=t=A.bond_length/B.bond_length", "--suspects=suspects.csv", "-o", "out.csv"),
        *("--plot=table.svg", "--roc=roc.svg", "--projection=plane.svg"),
        change=with_cell(12, "forms", "Y"),
    )
    assert result.exit_code == 0, result.output
    assert "1 A, 1 B, 3 X" in result.stdout and "Y if " in result.stdout
    assert "Cs+ Zn2+ I-" in result.stdout and "Cs Zn I: Y, since " in result.stdout
    predictions = pd.read_csv("out.csv").set_index(["A", "X"])
    assert predictions.loc[("Cs", "F"), ["class", "status"]].tolist() == ["Y", "known"]
    assert predictions.loc[("Cs", "I"), ["class", "status"]].tolist() == ["Y", "predicted"]
    assert pd.read_csv("suspects.csv").iloc[0, :4].tolist() == [14, "Li", "Ba", "F"]
    assert len(list(tmp_path.glob("*.svg"))) == 3


def test_a_numeric_target_gets_intervals(run, tmp_path):
    def with_mass(frame):
        mass = frame[["A", "B"]].map(lambda symbol: float(Element(symbol).atomic_mass))
        return frame.drop(columns="forms").assign(mass=mass.sum(axis=1)).drop(index=50)

    figures = "--plot=table.svg", "--projection=plane.svg"
    result = run("--folds=2", "--try=A=K", "-o", "out.csv", *figures, change=with_mass)
    assert result.exit_code == 0, result.output
    assert "--amounts AB2X4" in result.stdout and "coverage" in result.stdout
    found = pd.read_csv("out.csv").set_index(["B", "X"])
    assert found.loc[("Be", "F"), "value"] == pytest.approx(39.098 + 9.012, abs=0.01)
    new = found.query("status == 'predicted'").loc[("Ba", "Br")]
    assert new["value"] == pytest.approx(39.098 + 137.327, rel=0.02)
    assert 0.8 * new["value"] < new["lower"] <= new["value"] <= new["upper"] < 1.2 * new["value"]
    assert len(list(tmp_path.glob("*.svg"))) == 2


@pytest.mark.parametrize(
    ("arguments", "change", "message"),
    [
        ([], with_cell(3, "B", "MG"), "Row 5, site B: unknown element symbol 'MG'"),
        ([], with_cell(3, "forms", "maybe"), "Class 'maybe' is too small"),
        ([], lambda frame: frame.assign(forms="yes", notes=""), "only one class"),
        ([], lambda frame: frame[["formula", "forms"]], "no column of element symbols"),
        (["--try=Q=Li"], lambda frame: frame, "the site 'Q'"),
        (["--try=Li"], lambda frame: frame, "needs a name"),
        (["--amounts=1,3"], lambda frame: frame, "a positive number for each"),
        (["--amounts=weight"], lambda frame: frame, "Here --amounts is the stoichiometry"),
        (["--function=t=A.ion_radius"], lambda frame: frame, "Give --amounts"),
        (["--function=t=1/0"], lambda frame: frame, "is inf whatever the compound"),
        (["--member=oracle"], lambda frame: frame, "Unknown member 'oracle'"),
        ([], lambda frame: frame.assign(forms=[-999, *range(1, 90)]), "code for a missing value"),
    ],
)
def test_errors_name_the_cause(run, arguments, change, message):
    result = run(*arguments, change=change)
    assert result.exit_code and message in result.stderr
