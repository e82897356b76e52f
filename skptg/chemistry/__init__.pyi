from .components import compositions_from_columns as compositions_from_columns
from .compositions import BadRowsWarning as BadRowsWarning
from .compositions import fraction_matrix as fraction_matrix
from .elements import SYMBOLS as SYMBOLS
from .formula import format_formula as format_formula
from .formula import parse_formula as parse_formula
from .imputer import PeriodicImputer as PeriodicImputer
