from .interactive import plot_interactive_table as plot_interactive_table
from .saving import save_figure as save_figure
from .table import plot_table as plot_table
