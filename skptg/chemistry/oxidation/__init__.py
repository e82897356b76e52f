"""Oxidation states: which ones crystals hold, and the likeliest that balance a compound.

`table` holds the data, `costs` turns it into a cost for each state beside a given anion, `search`
finds the cheapest neutral choice, and `states` joins the three. The formula parser reads the
table, so only that is imported here.
"""

from .table import common_states, ion_table

__all__ = ["common_states", "ion_table"]
