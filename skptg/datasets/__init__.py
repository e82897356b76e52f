"""The data sets that ship with skptg."""

from .loaders import load_elements, load_formation_enthalpies, load_gibbs_energies, load_main_group

__all__ = ["load_elements", "load_formation_enthalpies", "load_gibbs_energies", "load_main_group"]
