import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor

from skptg import (
    PeriodicTableFeaturizer,
    PeriodicTableGenerator,
    PeriodicTableRegressor,
    compare_descriptors,
    load_model,
)
from skptg.datasets import load_elements, load_formation_enthalpies

# One cluster serves all the tests, since each worker takes seconds to start.
pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(scope="module")
def cluster_client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def client(cluster_client):
    """Yield the client, and fail the test if it gave the workers nothing to do."""

    def tasks_done():
        counts = cluster_client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert len(counts) == 2
        return sum(counts.values())

    before = tasks_done()
    yield cluster_client
    assert tasks_done() > before


@pytest.fixture(scope="module")
def enthalpies():
    formulas, y = load_formation_enthalpies(return_X_y=True)
    return pd.DataFrame({"formula": formulas, "y": y})[::10]


@pytest.mark.parametrize("table", ["cone", PCA(2)], ids=["built-in", "learned"])
def test_map_partitions(client, enthalpies, table):
    formulas = enthalpies["formula"]
    featurizer = PeriodicTableFeaturizer(table).set_output(transform="pandas").fit(formulas)
    lazy = dd.from_pandas(formulas, npartitions=5).map_partitions(
        featurizer.transform, meta=featurizer.transform(formulas[:0])
    )
    pd.testing.assert_frame_equal(lazy.compute(), featurizer.transform(formulas), check_exact=True)


def test_a_saved_model_maps_over_partitions(client, enthalpies, tmp_path):
    rows = enthalpies[["formula"]].assign(T=enthalpies.index % 900)
    fitted = PeriodicTableRegressor(effort="quick", random_state=0)
    fitted.fit(rows[::7], enthalpies["y"][::7]).save(tmp_path / "model.skptg")
    model = load_model(tmp_path / "model.skptg")
    lazy = dd.from_pandas(rows, npartitions=4).map_partitions(
        model.assess, meta=model.assess(rows[:0])
    )
    expected = fitted.assess(rows)
    pd.testing.assert_frame_equal(lazy.compute(), expected, check_dtype=False, atol=1e-5)
    assert (
        lazy.nsmallest(3, "predicted")
        .compute()
        .index.equals(expected.nsmallest(3, "predicted").index)
    )


def test_a_bad_row_is_named_by_its_label_in_the_whole_frame(client):
    featurizer = PeriodicTableFeaturizer().set_output(transform="pandas")
    formulas = pd.Series(["Fe", "NaCl", "FeO", "SiOx"])
    lazy = dd.from_pandas(formulas, npartitions=2).map_partitions(
        featurizer.transform, meta=featurizer.transform([])
    )
    with pytest.raises(ValueError, match="row 3, 'SiOx'"):
        lazy.compute()


def test_restarts(client):
    elements = load_elements(subset="paper").frame.iloc[:18]
    generator = PeriodicTableGenerator(n_sweeps=40, n_swaps=200, n_restarts=4, random_state=0)
    serial = generator.fit(elements).table_
    with parallel_config(backend="dask"):
        spread = generator.set_params(n_jobs=2).fit(elements).table_
    pd.testing.assert_frame_equal(spread.coordinates, serial.coordinates, check_exact=True)
    assert spread.landscape("g").tolist() == serial.landscape("g").tolist()


def test_compare_descriptors(client, enthalpies):
    def scores(n_jobs):
        result = compare_descriptors(
            enthalpies["formula"],
            enthalpies["y"],
            ["cone", "pca", "fractions"],
            ExtraTreesRegressor(5),
            cv=3,
            n_jobs=n_jobs,
        )
        timings = result.scores.filter(regex="time|seconds").columns
        return result.scores.drop(columns=timings)

    serial = scores(None)
    with parallel_config(backend="dask"):
        pd.testing.assert_frame_equal(scores(2), serial, check_exact=True)
    assert len(serial) == 9
