"""Lists of candidates: combinations of sites, balanced formulas, and grids of compositions."""
