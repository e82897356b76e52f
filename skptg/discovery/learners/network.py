"""Growing a pyramidal network, and marking its check nodes.

A receptor is one bin of one attribute. A node is a row with a bin for each attribute that it
depends on, and `ANY` for the others. It is above the nodes whose receptors it has, and more.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from functools import reduce
from itertools import chain
from operator import and_, or_

import numpy as np

from skptg._support.types import Indices, Mask

ANY = -1
# A node loses this many examples of its own class for each other one that it covers. Without that,
# the most general node would always win, and its exceptions would do all the work.
_MISTAKE_COST = 4


def grow(examples: Indices) -> Indices:
    """Return the nodes that grow as examples arrive, each as a row of bins."""
    n_columns, n_bins = examples.shape[1], examples.max() + 1
    nodes = list(np.full((n_columns * n_bins, n_columns), ANY, dtype=np.int8))
    for receptor, node in enumerate(nodes):
        node[receptor // n_bins] = receptor % n_bins
    inputs: dict[int, set[int]] = {}
    outputs: dict[int, set[int]] = defaultdict(set)

    def join(parts: set[int]) -> int:
        inputs[len(nodes)] = set(parts)
        for part in parts:
            outputs[part].add(len(nodes))
        nodes.append(reduce(np.maximum, (nodes[part] for part in parts)))
        return len(nodes) - 1

    for receptors in examples + n_bins * np.arange(n_columns):
        # The topmost nodes that the example is so far known to be made of.
        parts = set(receptors.tolist())
        while sharing := _sharing(outputs[part] for part in parts):
            for node in sharing:
                if len(shared := inputs[node] & parts) < 2:
                    continue
                common = node
                if shared != inputs[node]:
                    common = join(shared)
                    inputs[node] = inputs[node] - shared | {common}
                    outputs[common].add(node)
                    for part in shared:
                        outputs[part].remove(node)
                parts = parts - shared | {common}
        if len(parts) > 1:
            join(parts)
    return np.unique(nodes, axis=0)


def _sharing(outputs: Iterable[set[int]]) -> list[int]:
    """Return the nodes that two or more of the parts lead to, those with the most first."""
    counts = Counter(chain.from_iterable(outputs))
    return sorted((node for node, n in counts.items() if n > 1), key=lambda k: (-counts[k], k))


def has_receptors(rows: Indices, node: Indices) -> Mask:
    """Return which examples make a node fire or, given nodes, which are that node or above it."""
    columns = np.flatnonzero(node != ANY)
    return (rows[:, columns] == node[columns]).all(axis=1)


def mark(nodes: Indices, examples: Indices, codes: Indices) -> Indices:
    """Return the class of which each node is a check node, or -1. Examples must be distinct."""
    # Sets of examples are the bits of integers, which makes their algebra quick.
    of_class = [_bits(codes == code) for code in range(codes.max() + 1)]
    in_bin = [[_bits(column == bin) for bin in range(nodes.max() + 1)] for column in examples.T]
    fires = [
        reduce(and_, (in_bin[j][bin] for j, bin in enumerate(node) if bin != ANY))
        for node in nodes.tolist()
    ]
    covered = np.array([[(rows & own).bit_count() for own in of_class] for rows in fires])
    merit = covered - _MISTAKE_COST * (covered.sum(axis=1, keepdims=True) - covered)
    n_receptors = (nodes != ANY).sum(axis=1)
    marks = np.full(len(nodes), -1)

    # Each entry holds the examples that a check node gets wrong, and the nodes above it.
    # At first no example has a check node, and any node will do.
    queue = deque([(reduce(or_, of_class), np.arange(len(nodes)))])
    while queue:
        wrong, above = queue.popleft()
        for node in above[marks[above] >= 0]:
            wrong &= ~fires[node]
        free, classes = np.nonzero(covered[above] * (marks[above, None] < 0))
        free = above[free]
        order = np.lexsort((n_receptors[free], -merit[free, classes]))
        for node, code in zip(free[order].tolist(), classes[order].tolist(), strict=True):
            if not wrong:
                break
            if marks[node] < 0 and wrong & fires[node] & of_class[code]:
                marks[node] = code
                wrong &= ~fires[node]
                if others := fires[node] & ~of_class[code]:
                    higher = above[has_receptors(nodes[above], nodes[node])]
                    queue.append((others, higher[higher != node]))
    return marks


def _bits(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask).tobytes())
