"""A network on mixtures, whose components exchange messages pair by pair.

Each component of a row starts from a vector: its learned coordinates, plus a function of its share
and one of the row's context. In each round it hears from every component of the row, itself too,
and updates its vector. The output is a function of the mean over the components, by share.

A component speaks and counts only through its share, so the output is continuous as a share goes to
zero. The idea is that of Roost (Goodall and Lee, 2020) and CrabNet (Wang et al., 2021). Here a pair
costs only an addition and a rectifier, and every product of matrices is by component.
"""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from skptg._support.types import Array, Indices

from .perceptron import Backward, Layers, Product, backward, forward, initial_perceptron, rectify

# A share enters as cosines of its square root, which tell 1/3 from 2/5 and a trace from nothing.
_FREQUENCIES = np.arange(1, 13, dtype=np.float32)
_PAIRS_PER_STEP = 5000

#: The backward pass of a step in the middle, which also returns the slope at its inputs.
Step = Callable[[Array], tuple[Layers, Array]]


class Mixtures(NamedTuple):
    """A batch of rows, laid out as a list of their components and a list of their ordered pairs."""

    #: For each component: its column, its row, its share, and that share encoded.
    columns: Indices
    rows: Indices
    shares: Array
    waves: Array
    #: For each pair: the component that listens, and the one that speaks.
    listeners: Indices
    speakers: Indices
    #: Takes values by pair to their mean by listener. The speakers count by their shares' roots.
    mean_by_listener: csr_array
    #: Takes values by component to their sum by row.
    sum_by_row: csr_array

    @classmethod
    def of(cls, shares: csr_array) -> Self:
        """Lay out rows of shares that sum to 1."""
        starts, values = shares.indptr, shares.data.astype(np.float32)
        counts, roots = np.diff(starts), np.sqrt(values)
        rows = np.repeat(np.arange(len(counts)), counts)
        sum_by_row = run_sums(np.ones_like(values), starts)
        first_pairs = np.r_[0, counts[rows].cumsum()]
        listeners = np.repeat(np.arange(len(rows)), counts[rows])
        speakers = np.arange(len(listeners)) - (first_pairs[:-1] - starts[rows])[listeners]
        voices = roots / ((sum_by_row @ roots)[rows] + 1e-30)
        waves = np.cos(np.pi * roots[:, None] * _FREQUENCIES) * (2 / np.sqrt(_FREQUENCIES))
        by_pair = listeners, speakers, run_sums(voices[speakers], first_pairs)
        return cls(shares.indices, rows, values[:, None], waves, *by_pair, sum_by_row)


def run_sums(weights: Array, starts: Indices) -> csr_array:
    """Return the matrix that takes weighted sums over consecutive runs."""
    return csr_array((weights, np.arange(len(weights)), starts), (len(starts) - 1, len(weights)))


def initial_pair_network(
    properties: Array,
    n_context: int,
    n_outputs: int,
    random: np.random.Generator,
    *,
    width: int,
    n_rounds: int,
) -> Layers:
    """Return random layers for components of `width` coordinates.

    The coordinates are a linear function of the properties, plus an offset that starts at zero. So
    a component that training never meets stays among those that resemble it.
    """
    n_components, n_properties = properties.shape
    coordinates = initial_perceptron([n_properties, width], random, 0.7 * n_properties**0.5)
    coordinates[0] = np.vstack([coordinates[0], np.zeros((n_components, width), np.float32)])
    blocks = [
        coordinates,
        initial_perceptron([len(_FREQUENCIES), width], random),
        initial_perceptron([n_context, width], random, 0.3),
    ]
    for _ in range(n_rounds):
        blocks.append(initial_perceptron([width, 2 * width], random))
        blocks.append(initial_perceptron([2 * width, 2 * width, width], random))
    blocks.append(initial_perceptron([width, 2 * width], random))
    blocks.append(initial_perceptron([2 * width, 2 * width, n_outputs], random, 0.1))
    return [part for block in blocks for part in block]


def _blocks(layers: Layers) -> list[Layers]:
    """Split the layers into the perceptrons that `initial_pair_network` joined."""
    sizes = [2, 2, 2, *[2, 4] * (len(layers) // 6 - 1)]
    return [layers[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def pair_network(
    layers: Layers,
    properties: Array,
    shares: csr_array,
    context: Array,
    product: Product = np.matmul,
) -> tuple[Array, Backward]:
    """Return the outputs for a batch of rows, and the backward pass.

    Parameters
    ----------
    layers : list of ndarray
        As `initial_pair_network` makes them.
    properties : ndarray of shape (n_components, n_properties)
        What is known of the components beforehand. Its rows should have a length of about 1.
    shares : csr_array of shape (n_rows, n_components)
    context : ndarray of shape (n_rows, n_context)
        Anything else about the rows, with a spread of about 1. It may have no columns.
    product : callable
        Multiplies the rows' or the components' values by a layer's weights.
    """
    batch, blocks = Mixtures.of(shares), _blocks(layers)
    vectors, back = _start(blocks[:3], properties, batch, context, product)
    steps = []
    for position in range(3, len(blocks), 2):
        step = _round if position + 2 < len(blocks) else _readout
        vectors, step_back = step(blocks[position], blocks[position + 1], batch, vectors, product)
        steps.append(step_back)

    def gradients(slope: Array) -> Layers:
        found: Layers = []
        for step_back in reversed(steps):
            found[:0], slope = step_back(slope)
        return back(slope) + found

    return vectors, gradients


def pair_outputs(
    layers: Layers,
    properties: Array,
    shares: csr_array,
    context: Array,
    product: Product = np.matmul,
) -> Array:
    """Return the outputs of `pair_network` for one or more rows, in steps that fit the cache."""
    # A component takes about as much memory as eight pairs.
    counts = np.diff(shares.indptr)
    step_of_row = np.cumsum(counts * (counts + 8)) // _PAIRS_PER_STEP
    starts = np.unique(step_of_row, return_index=True)[1]
    steps = (slice(*ends) for ends in pairwise([*starts, len(context)]))
    return np.vstack(
        [pair_network(layers, properties, shares[s], context[s], product)[0] for s in steps]
    )


def _start(
    blocks: list[Layers], properties: Array, batch: Mixtures, context: Array, product: Product
) -> tuple[Array, Backward]:
    """Return each component's first vector."""
    known = np.hstack([properties, np.eye(len(properties))], dtype=np.float32)
    inputs = known, batch.waves, context.astype(np.float32)
    signals = [forward(block, X, product) for block, X in zip(blocks, inputs, strict=True)]
    coordinates, by_share, by_row = (one[-1] for one in signals)

    def gradients(slope: Array) -> Layers:
        n = len(slope)
        columns = csr_array((np.ones(n, "f4"), batch.columns, np.arange(n + 1)), (n, len(known)))
        slopes = columns.T @ slope, slope, batch.sum_by_row @ slope
        passes = zip(blocks, signals, slopes, strict=True)
        return [part for one in passes for part in backward(*one)[0]]

    return coordinates[batch.columns] + by_share + by_row[batch.rows], gradients


def _round(
    talk: Layers, update: Layers, batch: Mixtures, vectors: Array, product: Product
) -> tuple[Array, Step]:
    """Return the vectors after one exchange of messages."""
    width, means = vectors.shape[1], batch.mean_by_listener
    talking = forward(talk, vectors, product)
    messages = talking[-1][batch.listeners, :width]
    messages += talking[-1][batch.speakers, width:]
    rectify(messages)
    updating = forward(update, np.hstack([vectors, means @ messages]), product)

    def back(slope: Array) -> tuple[Layers, Array]:
        from .pair_slopes import pair_slopes  # loads the compiler, which predicting must not

        of_update, inner = backward(update, updating, slope)
        own, heard = inner @ update[0][:width].T, inner @ update[0][width:].T
        said = pair_slopes(messages, batch.listeners, batch.speakers, means.data, heard)
        return backward(talk, talking, said)[0] + of_update, slope + own + said @ talk[0].T

    return vectors + updating[-1], back


def _readout(
    each: Layers, head: Layers, batch: Mixtures, vectors: Array, product: Product
) -> tuple[Array, Step]:
    """Return each row's outputs."""
    by_component = forward(each, vectors, product)
    weights = batch.shares * (by_component[-1] > 0)
    by_row = forward(head, batch.sum_by_row @ (weights * by_component[-1]), product)

    def back(slope: Array) -> tuple[Layers, Array]:
        of_head, slope = backward(head, by_row, slope)
        slope = weights * (slope @ head[0].T)[batch.rows]
        return backward(each, by_component, slope)[0] + of_head, slope @ each[0].T

    return by_row[-1], back
