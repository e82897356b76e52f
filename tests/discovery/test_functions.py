import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skptg.discovery.functions import evaluate

A, B = np.array([1.0, 4.0, 9.0]), np.array([3.0, 2.0, 0.5])
SITES = {"A": pd.DataFrame({"r": A, "size": B, "T (K)": A}), "B": pd.DataFrame({"r": B})}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" (A.r + B.r) / 2**0.5 - -1e-1 * A.r", (A + B) / 2**0.5 + 0.1 * A),
        ("max(A.r, B.r) - min(A.r, 2)", [2, 2, 7]),
        ("sqrt(A.r) + abs(log(B.r)) * exp(log10(100))", A**0.5 + abs(np.log(B)) * np.e**2),
        ("A.size * A['T (K)'] ** -1", B / A),
    ],
)
def test_arithmetic_is_right_whatever_the_batch(text, expected):
    values = evaluate("f", text, SITES)
    assert_allclose(values, expected)
    alone = evaluate("f", text, {site: frame[1:2] for site, frame in SITES.items()})
    assert_array_equal(alone, values[1:2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (text, "not plain arithmetic")
            for text in [
                *("A.r.to_csv('x')", "A.r.max()", "A.r.T", "A.r[0]", "A.r()", "A", "sum(A.r)"),
                *("open('x', 'w')", "'a' * 9", "A.r @ B.r", "A.r ^ 2", "A.r > 1", "1j * A.r"),
                *("A.r; B.r", "x = A.r", "(x := A.r)", "[A.r]", "lambda: 1", "A.r +", ""),
                *("sqrt(A.r, out=B.r)", "max(*A.r)", "A.r if 1 else B.r", "-" * 990 + "A.r"),
            ]
        ),
        ("A.to_csv('x')", "A has no 'to_csv'"),
        ("A.__class__", "A has no '__class__'"),
        ("Q.r", "no site 'Q'"),
        ("A.r / max(A.r)", "max takes 2"),
        ("sqrt(A.r, B.r)", "sqrt takes 1"),
        ("A.r * 9**9**9**9", "too large"),
        ("A.r ** 999999", "too large"),
        ("A.r * " + "9" * 400, "too large"),
        ("A.r" + "+1" * 500, "longer than 1,000"),
        ("1/0", "is inf whatever the compound"),
    ],
    ids=lambda text: text[:24],
)
def test_nothing_else_gets_through(text, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        evaluate("f", text, SITES)
    assert not list(tmp_path.iterdir())
