from click.testing import CliRunner

from skptg.cli import main


def knn(*arguments):
    return CliRunner().invoke(main, ["knn", *arguments])


def test_prints_the_three_tables_and_draws(tmp_path):
    result = knn("--plot", str(tmp_path / "lesson.svg"))
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert "Te Nonmetal I I C I I I I I I I" in lines
    assert "error rate, % 10.5 10.5 7.9 5.3 5.3 5.3 13.2 7.9 13.2 7.9" in lines
    assert "Po - 812 174 2" in lines
    assert "Metal, misclassified" in (tmp_path / "lesson.svg").read_text(encoding="utf-8")


def test_an_explained_element_does_not_vote_on_itself():
    rows = [line.split() for line in knn("--explain", "Si", "-k", "1").stdout.splitlines()]
    assert rows[2][:3] == ["Si", "1", "Ge"]


def test_an_unknown_symbol_is_named():
    result = knn("--explain", "Xx")
    assert result.exit_code == 1
    assert "'Xx'" in result.stderr
