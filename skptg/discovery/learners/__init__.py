"""Classifiers that vote by logical patterns, and can say why they decided."""
