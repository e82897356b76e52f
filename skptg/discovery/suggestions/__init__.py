"""Choosing what to make next, from a fitted model and any number of candidates."""
