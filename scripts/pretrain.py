"""Train the networks behind the "pretrained" block, and print their held-out errors.

python scripts/pretrain.py SHARED

It takes about 11 minutes on one core.
"""

import argparse

import numpy as np
import pandas as pd
from dft_data import load_dft

from skptg._support.parallel import run_all
from skptg.chemistry import SYMBOLS, fraction_matrix
from skptg.datasets import load_elements
from skptg.descriptors.blocks.estimates import FILE, pretrained, system_classes
from skptg.models.members import element_priors
from skptg.networks.pairs import initial_pair_network, pair_network
from skptg.networks.training import train

N_CLASSES = 3
WIDTH, N_ROUNDS, N_EPOCHS = 96, 2, 20
# The moduli have few rows, and the other two are nearest to what people measure.
WEIGHTS = {"formation energy": 4, "band gap": 2, "log10 bulk modulus": 3, "log10 shear modulus": 3}


def with_pure_elements(frame):
    """Add the formation energies that the files leave out, since they are zero by definition."""
    present = np.unique(fraction_matrix(frame.index).indices)
    columns = frame.filter(like="formation energy").columns
    return pd.concat([frame, pd.DataFrame(0.0, [f"{SYMBOLS[i]}1" for i in present], columns)])


def fit_network(fractions, frame, seed, n_epochs=N_EPOCHS):
    """Return layers that need no element properties, and give the targets in their own units."""
    random, properties = np.random.default_rng(seed), element_priors()
    centre, unit = frame.mean().to_numpy(), frame.std().to_numpy()
    layers = initial_pair_network(properties, 0, len(unit), random, width=WIDTH, n_rounds=N_ROUNDS)
    train(
        layers,
        lambda rows: pair_network(layers, properties, fractions[rows], np.empty((len(rows), 0))),
        (frame.to_numpy() - centre) / unit,
        np.array([[WEIGHTS.get(name, 1) for name in frame]]),
        random,
        n_epochs=n_epochs,
        batch_size=512,
        rate=0.008,
        decay=0.05,
    )
    layers[0] = np.hstack([properties, np.eye(len(properties))]) @ layers[0]
    layers[-2:] = layers[-2] * unit, layers[-1] * unit + centre
    return layers


def pretrain(frame, path, n_epochs=N_EPOCHS, n_jobs=None):
    """Train a network without each class of systems, and write them all to `path`."""
    fractions = fraction_matrix(frame.index)
    # Like elements have consecutive Mendeleev numbers, so each class has near kin in the others.
    keys = load_elements().frame["mendeleev_number"].reindex(SYMBOLS, fill_value=0).to_numpy(int)
    classes = system_classes(fractions, keys, N_CLASSES)
    calls = [
        (fractions[classes != own], frame[classes != own], own, n_epochs)
        for own in range(N_CLASSES)
    ]
    networks = run_all(fit_network, calls, n_jobs, prefer="processes")
    layers = [np.array(layer, np.float16) for layer in zip(*networks, strict=True)]
    limits = frame.agg(["min", "max"]).to_numpy()
    np.savez_compressed(path, frame.columns.to_numpy(str), keys, limits, *layers)


def held_out_errors(frame, path):
    """Score the written file, in which each compound meets the network that never saw it."""
    errors = (frame - pretrained(path)(fraction_matrix(frame.index))).abs()
    guesses = (frame - frame.median()).abs()
    return pd.DataFrame({"rows": frame.count(), "MAE": errors.mean(), "guess": guesses.mean()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared")
    parser.add_argument("--output", default=FILE)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    data = load_dft(arguments.shared)
    pretrain(with_pure_elements(data), arguments.output, n_jobs=arguments.jobs)
    print(held_out_errors(data, arguments.output).round(3))
