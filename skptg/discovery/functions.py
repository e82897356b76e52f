"""Users' own attributes: arithmetic on the sites' properties."""

import ast
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from simpleeval import InvalidExpression, SimpleEval

from skptg._support.types import Array

from .ions import ION_UNITS

Sites = dict[str, pd.DataFrame]
Function = str | Callable[[Sites], ArrayLike]

MAX_LENGTH = 1000
# All work on one row at a time, and in floating point, where no power takes long.
_OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS: dict[str, np.ufunc] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "min": np.minimum,
    "max": np.maximum,
}
_ALLOWED = (
    "It may hold only numbers, properties such as A.melting_point, + - * / **, and the functions "
    f"{', '.join(_FUNCTIONS)}"
)


def evaluate(name: str, function: Function, sites: Sites) -> Array:
    """Return a function's value for each row."""
    try:
        with np.errstate(all="ignore"):
            values = function(sites) if callable(function) else _arithmetic(function, sites)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"The function {name!r} failed: {error}.") from error
    if np.ndim(values) == 0:
        raise ValueError(
            f"The function {name!r} is {values} whatever the compound. It must give one number for "
            "each row, from properties such as A.melting_point."
        )
    if np.shape(values) != (len(next(iter(sites.values()))),):
        raise ValueError(f"The function {name!r} must give one number for each row.")
    return np.asarray(values, dtype=float)


def _arithmetic(text: str, sites: Sites) -> Array:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH:,} characters")
    functions = {name: partial(_call, name) for name in _FUNCTIONS}
    evaluator = SimpleEval(operators=_OPERATORS, functions=functions, names={})
    # The evaluator refuses every kind of node that is not listed here.
    evaluator.nodes = {
        **{kind: evaluator.nodes[kind] for kind in (ast.BinOp, ast.UnaryOp, ast.Call)},
        **dict.fromkeys([ast.Attribute, ast.Subscript], partial(_property, sites)),
        ast.Constant: _number,
    }
    try:
        with np.errstate(over="raise"):
            return evaluator.eval(text, ast.parse(text.strip(), mode="eval").body)
    except (FloatingPointError, OverflowError):
        raise ValueError("a number in it is too large") from None
    except (InvalidExpression, RecursionError, SyntaxError, TypeError):
        raise ValueError(f"{text!r} is not plain arithmetic. {_ALLOWED}") from None


def _number(node: ast.Constant) -> float:
    if not isinstance(node.value, int | float):
        raise InvalidExpression
    return float(node.value)


def _call(name: str, *arguments: Array) -> Array:
    # NumPy would take one more argument as the place to write to.
    if len(arguments) != (n_wanted := _FUNCTIONS[name].nin):
        raise ValueError(f"{name} takes {n_wanted} argument(s), not {len(arguments)}")
    return _FUNCTIONS[name](*arguments)


def _property(sites: Sites, node: ast.expr) -> Array:
    """Look up A.name or A["name"] among the columns. No Python attribute is ever read."""
    match node:
        case ast.Attribute(ast.Name(site), name) | ast.Subscript(
            ast.Name(site), ast.Constant(str(name))
        ):
            if site not in sites:
                raise ValueError(f"there is no site {site!r} among {list(sites)}")
            if name in sites[site]:
                return sites[site][name].to_numpy(float)
            if name in ION_UNITS:
                raise ValueError(f"{name} needs the stoichiometry. Give `amounts`, such as AB2X4")
            raise ValueError(f"{site} has no {name!r}, only {', '.join(sites[site])}")
    raise InvalidExpression
