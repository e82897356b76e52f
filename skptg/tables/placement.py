"""Annealing elements over nodes so that compounds' mean positions predict their targets.

Every stage splits the rows at random. One part estimates the loss surface, and the elements then
swap and move to lower the loss of the other part, so no row is judged by a surface that saw it.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array, vstack
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from tqdm.auto import tqdm

from skptg._support.jit import compiled
from skptg._support.types import Array, Indices

from .target_surface import Levels, Single, loss_surface

# Temperatures and springs are in units of loss per row that an average element has.
_HOT, _COLD, _SPRING = 0.15, 0.0007, 0.04
# The cost of each step from an element's starting node, in units of one row's loss.
_ANCHOR = 0.15
# An element in this many rows has springs of half strength to its chemical neighbours.
_FEW_ROWS = 10
_ROWS_SCORED, _ROWS_ESTIMATED = 3000, 20_000
_PROPOSALS_PER_ELEMENT = 20


class Target(NamedTuple):
    """The compounds that have a value of one property, and the levels of those values."""

    fractions: csr_array  # (n, N)
    levels: Levels


class _Sample(NamedTuple):
    """One target's part in a stage: the rows to score, and the loss of each level in each cell."""

    fractions: csr_array
    levels: Indices
    losses: Single


class _Compounds(NamedTuple):
    """The rows that a stage scores. Element N, which is in none, stands for an empty node."""

    starts: Indices  # where each element's run of `rows` begins
    rows: Indices
    fractions: Single  # (N + 1, n)
    points: Array  # (n, 3)
    levels: Indices


class _Nodes(NamedTuple):
    """The nodes, and the costs of a placement that do not come from the data."""

    points: Array  # (K, 3), in cells
    shape: Indices
    nearest: Indices  # (K, K): each node's others, nearest first
    steps: Array  # (K, K) distances, in node spacings
    springs: Array  # (N + 1, N) cost per step between two elements
    anchors: Array  # (N + 1, K) cost of an element on a node


def place_elements(
    targets: list[Target],
    nodes: Array,
    start: Indices,
    properties: Array,
    n_stages: int,
    verbose: bool,
    rng: Generator,
) -> Indices:
    """Return each element's node.

    Parameters
    ----------
    targets : list of Target
        Each counts by its rows, up to 6,000, so that a large one does not outweigh the others.
    nodes : ndarray of shape (K, L)
        The layout, in at most three dimensions.
    start : ndarray of shape (N,)
        The unsupervised table.
    properties : ndarray of shape (N, D)
        Standardised element properties, which say who the chemical neighbours are.
    n_stages : int
        The number of temperatures.
    verbose : bool
        Whether to show a progress bar.
    rng : Generator
        The source of randomness.
    """
    N, node_index = len(start), start.copy()
    sizes = np.array([len(levels.of_row) for _, levels in targets])
    n_scored = np.minimum(sizes // 2, _ROWS_SCORED)
    counts = np.array([np.bincount(fractions.indices, minlength=N) for fractions, _ in targets])
    per_element = (counts.sum(axis=1) / N * n_scored / sizes).sum()
    pull = _SPRING * per_element * _FEW_ROWS / (_FEW_ROWS + counts.sum(axis=0))
    anchor = _ANCHOR * n_scored.sum() / sizes.sum()
    grid = _nodes_in_cells(nodes, sizes.max(), start, anchor, _springs(properties, pull))
    schedule = np.geomspace([_HOT * per_element, 3], [_COLD * per_element, 1], n_stages)
    for temperature, bandwidth in tqdm(
        schedule, "Placing elements", disable=not verbose, leave=False
    ):
        positions = grid.points[node_index]
        samples = [
            _sample(target, size, positions, grid.shape, bandwidth, rng)
            for target, size in zip(targets, n_scored, strict=True)
        ]
        compounds, losses = _joined(samples, positions)
        _walk(compounds, grid, losses, node_index, temperature, _PROPOSALS_PER_ELEMENT * N, rng)
    return node_index


def _sample(
    target: Target,
    n_scored: int,
    positions: Array,
    shape: Indices,
    bandwidth: float,
    rng: Generator,
) -> _Sample:
    """Choose the rows to score, and estimate the loss surface from others."""
    fractions, levels = target
    n = len(levels.of_row)
    scored, others = np.split(rng.choice(n, min(n, n_scored + _ROWS_ESTIMATED), False), [n_scored])
    losses = loss_surface(fractions[others] @ positions, others, levels, shape, bandwidth)
    return _Sample(fractions[scored], levels.of_row[scored], losses)


def _joined(samples: list[_Sample], positions: Array) -> tuple[_Compounds, Single]:
    """Treat all the targets as one, each of whose rows has a level of its own target."""
    fractions = vstack([sample.fractions for sample in samples], format="csr")
    firsts = np.cumsum([0, *(sample.losses.shape[1] for sample in samples[:-1])])
    levels = [first + sample.levels for first, sample in zip(firsts, samples, strict=True)]
    by_element = fractions.tocsc()
    compounds = _Compounds(
        np.append(by_element.indptr, by_element.nnz).astype(np.intp),
        by_element.indices.astype(np.uintp),  # unsigned indices spare a check in the inner loop
        np.pad(by_element.T.astype(np.float32).toarray(order="C"), [(0, 1), (0, 0)]),
        fractions @ positions,
        np.concatenate(levels).astype(np.uintp),
    )
    return compounds, np.hstack([sample.losses for sample in samples])


def _springs(properties: Array, pull: Array) -> Array:
    """Tie each element to the two or three that are most like it."""
    ranks = rankdata(cdist(properties, properties).round(9), axis=1) - 1
    ties = np.exp(-((ranks / 2.5) ** 2)) * (1 - np.eye(len(ranks)))
    ties *= (pull / np.maximum(ties.sum(axis=1), 1e-9))[:, None]
    return np.pad(ties + ties.T, [(0, 1), (0, 0)])


def _nodes_in_cells(
    nodes: Array, n_rows: int, start: Indices, anchor: float, springs: Array
) -> _Nodes:
    box = np.pad(nodes - nodes.min(axis=0), [(0, 0), (0, 3 - nodes.shape[1])])
    # More rows resolve a finer surface.
    side = {1: 200, 2: 56, 3: 22}[nodes.shape[1]] * min(1, n_rows / 10_000) ** 0.25
    box = box / box.max() * max(side, 8) + 0.5
    distances = cdist(box, box).round(9)
    nearest = distances.argsort(axis=1, kind="stable")[:, 1:].copy()
    steps = distances / np.median(distances[range(len(box)), nearest[:, 0]])
    anchors = np.pad(anchor * steps[start], [(0, 1), (0, 0)])
    return _Nodes(box, (box.max(axis=0) + 1.25).astype(np.intp), nearest, steps, springs, anchors)


@compiled
def _walk(
    compounds: _Compounds,
    grid: _Nodes,
    losses: Single,
    node_index: Indices,
    temperature: float,
    n_proposals: int,
    rng: Generator,
) -> None:
    """Take Metropolis steps on `node_index`, in place."""
    N, K, anchors = len(node_index), len(grid.points), grid.anchors
    element_on, current = np.full(K, N), np.zeros(len(compounds.levels))
    for i in range(N):
        element_on[node_index[i]] = i
        _shift(compounds, grid, losses, current, i, N, node_index[i], node_index[i], True)
    for _ in range(n_proposals):
        i = int(rng.random() * N)
        a = node_index[i]
        b = grid.nearest[a, int(rng.random() ** 3 * (K - 1))]  # near nodes are likelier to suit
        j = element_on[b]
        change = anchors[i, b] - anchors[i, a] + anchors[j, a] - anchors[j, b]
        for k in range(N):
            if k != i and k != j:
                stretch = grid.steps[b, node_index[k]] - grid.steps[a, node_index[k]]
                change += (grid.springs[i, k] - grid.springs[j, k]) * stretch
        change += _shift(compounds, grid, losses, current, i, j, a, b, False)
        if change < -temperature * np.log(rng.random()):
            _shift(compounds, grid, losses, current, i, j, a, b, True)
            node_index[i], element_on[a], element_on[b] = b, j, i
            if j < N:
                node_index[j] = a


@compiled
def _shift(
    compounds: _Compounds,
    grid: _Nodes,
    losses: Single,
    current: Array,
    i: int,
    j: int,
    a: int,
    b: int,
    commit: bool,
) -> float:
    """Return the change in loss if element i goes from node a to b, and element j from b to a."""
    starts, rows, fractions, points, levels = compounds
    origin, end, change = grid.points[a], grid.points[b], 0.0
    dx, dy, dz = end[0] - origin[0], end[1] - origin[1], end[2] - origin[2]
    of_i, of_j, depth, height = fractions[i], fractions[j], grid.shape[1], grid.shape[2]
    for element in (i, j):
        for row in rows[starts[element] : starts[element + 1]]:
            if element == j and of_i[row] > 0:
                continue  # it was counted with i
            w = np.float64(of_i[row]) - of_j[row]
            x, y, z = points[row, 0] + w * dx, points[row, 1] + w * dy, points[row, 2] + w * dz
            loss = losses[np.uintp((int(x) * depth + int(y)) * height + int(z)), levels[row]]
            change += loss - current[row]
            if commit:
                points[row, 0], points[row, 1], points[row, 2], current[row] = x, y, z, loss
    return change
