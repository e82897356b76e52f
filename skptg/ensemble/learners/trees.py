"""Growing and walking extremely randomised trees (Geurts et al., 2006).

A node tries a window of adjacent columns from a shuffled copy of the data. The processor then
tests many columns at once, and a column can be made likelier by repeating it in the copy.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skptg._support.jit import compiled
from skptg._support.types import Array, Features, Indices

TREES_PER_SHUFFLE = 16


class Trees(NamedTuple):
    """Trees with their nodes in shared arrays, each tree depth first from its root.

    A row goes to the next node if its `column` is at most `value[node, 0]`, and else `right`
    nodes on. A leaf's column is negative, and its values are the predictions.
    """

    roots: Indices
    column: NDArray[np.int32]
    value: Features
    right: NDArray[np.int32]

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """Return the trees of all the parts."""
        starts = np.cumsum([0, *(len(part.column) for part in parts[:-1])])
        roots = [start + part.roots for start, part in zip(starts, parts, strict=True)]
        _, *nodes = zip(*parts, strict=True)
        return cls(np.concatenate(roots), *map(np.concatenate, nodes))

    def check(self, n_columns: int) -> None:
        """Raise a ValueError unless every walk stays in the arrays, as compiled code assumes."""
        n_nodes, splits = len(self.column), np.flatnonzero(self.column >= 0)
        steps = self.right[splits]
        is_sound = (
            len(self.value) == len(self.right) == n_nodes
            and self.value.shape[1] > 0
            and ((self.roots >= 0) & (self.roots < n_nodes)).all()
            and (self.column < n_columns).all()
            and ((steps > 0) & (splits + steps < n_nodes)).all()
        )
        if not is_sound:
            raise ValueError("a tree points outside itself")

    def used_columns(self) -> Indices:
        """Return the columns that some node splits on."""
        return np.flatnonzero(np.bincount(self.column[self.column >= 0]))

    def predict(self, X: Features) -> Features:
        """Return each tree's predictions, of shape (n_rows, n_trees, n_outputs)."""
        leaves = np.empty((len(self.roots), len(X)), np.intp)
        _walk(np.ascontiguousarray(X), self.roots, self.column, self.value, self.right, leaves)
        return np.ascontiguousarray(self.value.take(leaves, axis=0).swapaxes(0, 1))


class TreeGrower:
    """Grows trees on one matrix, and adds up how much each column lowers their squared error.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_columns)
    columns : ndarray of int
        The columns that may be split on. One that is listed twice is tried twice as often.
    n_tried : int
        How many of them a node tries.
    random : Generator
    """

    def __init__(self, X: Features, columns: Indices, n_tried: int, random: np.random.Generator):
        self.X, self.columns, self.random = X, columns, random
        self.n_tried = min(n_tried, len(columns))
        self.gains = np.zeros(X.shape[1])
        self.n_grown = 0

    def grow(
        self, y: Array, weights: Array, rows: Indices, max_depth: int = 2**30, penalty: float = 0
    ) -> Trees:
        """Return a tree for the given rows of `y`, which has a column for each output.

        `penalty` is added to the weight of every leaf, which shrinks small leaves towards zero.
        """
        if self.n_grown % TREES_PER_SHUFFLE == 0:
            order = self.random.permutation(self.columns)
            # The first columns come again at the end, so that a window can start anywhere.
            self.order = np.concatenate([order, order[: self.n_tried - 1]])
            self.shuffled = self.X.take(self.order, axis=1)
        self.n_grown += 1
        size = 2 * min(len(rows), 2 ** min(max_depth, 30))
        column, right = np.zeros((2, size), np.int32)
        value = np.zeros((size, y.shape[1]), np.float32)
        n_nodes = _grow(
            self.shuffled,
            self.order,
            np.ascontiguousarray(y, float),
            np.ascontiguousarray(weights, np.float32),
            rows.copy(),
            self.n_tried,
            max_depth,
            float(penalty),
            self.random.random(4 * len(rows) + 2 * self.n_tried + 1, np.float32),
            (column, value, right),
            self.gains,
        )
        return Trees(np.zeros(1, np.intp), column[:n_nodes], value[:n_nodes], right[:n_nodes])


@compiled
def _grow(
    X: Features,
    order: Indices,
    y: Array,
    weights: Features,
    rows: Indices,
    n_tried: int,
    max_depth: int,
    penalty: float,
    draws: Features,
    nodes: tuple[NDArray[np.int32], Features, NDArray[np.int32]],
    gains: Array,
) -> int:
    """Fill in the nodes of one tree, and return their number.

    `order` has each column's position before the shuffle, and `draws` are uniform on [0, 1).
    """
    column, value, right = nodes
    n_windows, n_outputs = X.shape[1] - n_tried + 1, y.shape[1]
    work, mean = np.empty((5, n_tried), np.float32), np.empty(n_outputs)
    # Each entry is a node still to be made: its range of rows, its depth, and the node to link.
    pending = [(0, len(rows), 0, -1)]
    node = -1
    while pending:
        start, end, depth, parent = pending.pop()
        node += 1
        column[node] = -1
        if parent >= 0:
            right[parent] = node - parent
        own, total, is_pure = rows[start:end], penalty, True
        for row in own:
            total += weights[row]
        for output in range(n_outputs):
            mean[output] = 0
            for row in own:
                mean[output] += weights[row] * y[row, output] / total
                is_pure &= y[row, output] == y[own[0], output]
            value[node, output] = mean[output]
        if is_pure or depth == max_depth:
            continue

        first, best = int(draws[2 * node] * n_windows), -1
        cuts = draws[int(draws[2 * node + 1] * (len(draws) - n_tried)) :]
        # Where every column of a window is constant, the next window is tried.
        for step in range(0, n_windows, n_tried):
            offset = (first + step) % n_windows
            best = _best_split(X, offset, y, weights, own, mean, total, penalty, cuts, work)
            if best >= 0:
                break
        if best < 0:
            continue
        column[node], value[node, 0] = order[offset + best], work[0, best]
        gains[column[node]] += work[1, best]
        middle = start
        for position in range(start, end):
            row = rows[position]
            rows[position], rows[middle] = rows[middle], row
            middle += X[row, offset + best] <= work[0, best]
        pending.append((middle, end, depth + 1, node))
        pending.append((start, middle, depth + 1, -1))
    return node + 1


@compiled
def _best_split(
    X: Features,
    offset: int,
    y: Array,
    weights: Features,
    rows: Indices,
    mean: Array,
    total: float,
    penalty: float,
    cuts: Features,
    work: Features,
) -> int:
    """Cut each column of a window at random, and return the best one's position in it, or -1.

    The thresholds are left in `work[0]`, and the gains in `work[1]`.
    """
    threshold, gain, high, left_weight, left_sum = work[0], work[1], work[2], work[3], work[4]
    width, last = len(threshold), len(rows) - 1
    for j in range(width):
        gain[j] = high[j] = -np.inf
    # Two rows at a time, and the least value kept as a maximum of negatives: both vectorise better.
    for i in range(0, len(rows), 2):
        a, b = X[rows[i], offset:], X[rows[min(i + 1, last)], offset:]
        for j in range(width):
            gain[j], high[j] = max(gain[j], -min(a[j], b[j])), max(high[j], max(a[j], b[j]))
    for j in range(width):
        low = -gain[j]
        cut = low + cuts[j] * (high[j] - low)
        threshold[j], gain[j] = cut if cut < high[j] else low, 0

    for output in range(y.shape[1]):
        for j in range(width):
            left_weight[j] = left_sum[j] = 0
        for i in range(0, len(rows), 2):
            p, q = rows[i], rows[min(i + 1, last)]
            a, b = X[p, offset:], X[q, offset:]
            wa, wb = weights[p], weights[q] * np.float32(i < last)
            # Deviations from the node's mean keep their precision in single floats.
            da = np.float32(wa * (y[p, output] - mean[output]))
            db = np.float32(wb * (y[q, output] - mean[output]))
            for j in range(width):
                la, lb = np.float32(a[j] <= threshold[j]), np.float32(b[j] <= threshold[j])
                left_weight[j] += wa * la + wb * lb
                left_sum[j] += da * la + db * lb
        all_weight, least = np.float32(total), np.float32(penalty + 1e-6 * total)
        for j in range(width):
            sides = (left_weight[j] + least) * (abs(all_weight - left_weight[j]) + least)
            gain[j] += left_sum[j] * left_sum[j] * all_weight / sides

    best, best_gain = -1, np.float32(-1)
    for j in range(width):
        if gain[j] > best_gain and threshold[j] < high[j]:
            best, best_gain = j, gain[j]
    return best


@compiled
def _walk(
    X: Features,
    roots: Indices,
    column: NDArray[np.int32],
    value: Features,
    right: NDArray[np.int32],
    leaves: Indices,
) -> None:
    # Several rows walk side by side, so that the processor need not wait for each one's memory.
    for first in range(0, len(X), 32):
        rows = X[first : first + 32]
        for tree, root in enumerate(roots):
            nodes = leaves[tree, first : first + 32]
            nodes[:] = root
            n_walking = 1
            while n_walking:
                n_walking = 0
                for row in range(len(rows)):
                    node = np.uintp(nodes[row])
                    walking = column[node] >= 0
                    goes_right = rows[row, np.uintp(max(column[node], 0))] > value[node, 0]
                    nodes[row] += walking * (1 + goes_right * (right[node] - 1))
                    n_walking += walking
