import numpy as np
import pytest
from sklearn.feature_selection import f_classif

from skptg.discovery import ConsensusSelector


@pytest.fixture(scope="module")
def planted():
    X = np.random.default_rng(0).normal(size=(200, 10))
    X[:, 1], X[:, 9] = -2 * X[:, 0], 5
    return X, 2 * X[:, 0] + X[:, 4] > 0


def test_informative_attributes_are_kept_without_their_copies(planted):
    best, second = ConsensusSelector(2, random_state=0).fit(*planted).selected_
    assert best in (0, 1) and second == 4


def test_copies_come_last_and_constants_never(planted):
    selected = ConsensusSelector(99, methods=[f_classif]).fit(*planted).selected_
    assert sorted(selected) == list(range(9))
    assert selected[-1] in (0, 1)


def test_the_consensus_is_the_geometric_mean_rank():
    X = np.random.default_rng(0).normal(size=(30, 5))
    methods = [lambda X, y: [1000, 4, 3, 2, 1], lambda X, y: [1, 3, 4, 2, 5]]
    selector = ConsensusSelector(1, methods=methods).fit(X, np.arange(30) % 2)
    assert selector.ranks_.tolist() == [[1, 2, 3, 4, 5], [5, 3, 2, 4, 1]]
    # By the plain mean, the first would lose to the second and third.
    assert selector.selected_.tolist() == [0]


def test_errors_name_the_cause(planted):
    with pytest.raises(ValueError, match="methods must list"):
        ConsensusSelector(methods=["lasso"]).fit(*planted)
    with pytest.raises(ValueError, match="constant"):
        ConsensusSelector().fit(np.ones((4, 2)), [0, 0, 1, 1])
