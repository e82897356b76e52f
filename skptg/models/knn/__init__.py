"""The nearest-neighbour lesson of Ferreira et al. (2015)."""
