"""The cheapest neutral choice of a state for each site. Numbers only."""

from typing import NamedTuple

import numpy as np

from skptg._support.jit import compiled
from skptg._support.types import Array, Indices

#: A net charge per atom below this is rounding.
NEUTRAL = 1e-9
#: The most options that are tried for one row, which take a fraction of a second.
MAX_STEPS = 30_000_000


class Options(NamedTuple):
    """Lists of what a site may be, end to end, each cheapest first.

    List k runs from ``starts[k]`` to ``starts[k + 1]``. An option is a whole state, where `low`
    equals `high`, or else a mixed valence with any mean between them.
    """

    starts: Indices
    low: Array
    high: Array
    cost: Array


@compiled
def cheapest_states(
    lists: Indices, fractions: Array, options: Options, budget: float, imbalance_cost: float
) -> tuple[Array, Array]:
    """Return each site's charge and each row's cost, or NaN and infinity if nothing is in budget.

    `lists` and `fractions` have the shape (n_rows, n_sites), and give each site's list of options
    and its share of the atoms. The search is a branch and bound. At most one site of a row has a
    mixed valence, so the balance fixes its mean, and the work does not depend on the amounts. Each
    unit of net charge adds `imbalance_cost`, outside the budget. Infinity forbids any. A row that
    takes more than `MAX_STEPS` ends the search, with a cost of NaN.
    """
    starts, low, high, cost = options
    lowest, highest = np.full(len(starts), np.inf), np.full(len(starts), -np.inf)
    for k in range(len(starts) - 1):
        for option in range(starts[k], starts[k + 1]):
            lowest[k], highest[k] = min(lowest[k], low[option]), max(highest[k], high[option])

    n_rows, n_sites = lists.shape
    charges, best = np.full((n_rows, n_sites), np.nan), np.full(n_rows, np.inf)
    chosen = np.zeros(n_sites + 1, np.intp)
    # Entry j is the range of charge, and the cost, of the sites before j, as they are now chosen.
    least, most, spent = np.zeros(n_sites + 1), np.zeros(n_sites + 1), np.zeros(n_sites + 1)
    # Entry j is the range of charge that the sites from j on could have.
    rest_least, rest_most = np.zeros(n_sites + 1), np.zeros(n_sites + 1)
    for row in range(n_rows):
        for j in range(n_sites - 1, -1, -1):
            rest_least[j] = rest_least[j + 1] + fractions[row, j] * lowest[lists[row, j]]
            rest_most[j] = rest_most[j + 1] + fractions[row, j] * highest[lists[row, j]]
        site = n_steps = 0
        chosen[0] = starts[lists[row, 0]] - 1
        while site >= 0:
            if n_steps == MAX_STEPS:
                best[row] = np.nan
                return charges, best
            n_steps += 1
            chosen[site] += 1
            option = chosen[site]
            is_past_end = option == starts[lists[row, site] + 1]
            if is_past_end or spent[site] + cost[option] > min(budget, best[row]):
                site -= 1
                continue
            if low[option] < high[option] and least[site] < most[site]:
                continue
            after = site + 1
            least[after] = least[site] + fractions[row, site] * low[option]
            most[after] = most[site] + fractions[row, site] * high[option]
            spent[after] = spent[site] + cost[option]
            gap = max(least[after] + rest_least[after], -most[after] - rest_most[after])
            bound = spent[after] + (imbalance_cost * gap if gap > NEUTRAL else 0.0)
            if bound >= best[row]:
                continue
            if after < n_sites:
                site = after
                chosen[site] = starts[lists[row, site]] - 1
                continue
            best[row] = bound
            for j in range(n_sites):
                balancing = low[chosen[j]] - least[after] / fractions[row, j]
                charges[row, j] = min(max(balancing, low[chosen[j]]), high[chosen[j]])
    return charges, best
