"""Small neural networks in NumPy, with their gradients and their training. Knows no chemistry.

A network is a list of arrays, and a function that returns its outputs and its backward pass. Only
training needs the compiler.
"""
