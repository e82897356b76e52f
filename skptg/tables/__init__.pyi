from .builtin import TABLE_NAMES as TABLE_NAMES
from .builtin import load_table as load_table
from .generator import PeriodicTableGenerator as PeriodicTableGenerator
from .sources import as_table as as_table
from .supervised import SupervisedTableGenerator as SupervisedTableGenerator
from .table import PeriodicTable as PeriodicTable
