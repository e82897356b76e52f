"""Speed of the surface automaton, error of its surrogate, and accuracy of inverse design.

Usage: python benchmarks/surface.py [plain]

It needs no data. "plain" times the plain loop on all 20,000 rules, and not on a tenth of them.
"""

import sys
from time import process_time

import numpy as np
from numba import njit

from skptg.surface import SurfaceSurrogate, design_surface, simulate

N_TRAIN = N_TEST = 10_000
N_TARGETS = 20


@njit
def plain_rates(rules, width=1024, thickness=50, n_steps=10):
    """Update every cell of the lattice, drawing a random number only where one is needed."""
    rates = np.empty(len(rules))
    for i, rule in enumerate(rules):
        now = np.zeros((2 * thickness, width), np.uint8)
        now[:thickness] = 1
        after = now.copy()
        for _ in range(n_steps):
            for y in range(1, 2 * thickness - 1):
                for x in range(width):
                    entry = 16 * now[y, x] + 8 * now[y + 1, x] + 4 * now[y - 1, x]
                    entry += 2 * now[y, x - 1] + now[y, x + 1 if x + 1 < width else 0]
                    at_rest = entry == 0 or entry == 31
                    after[y, x] = now[y, x] if at_rest else np.random.random() < rule[entry]  # noqa: NPY002
            now, after = after, now
        rates[i] = (now.sum() / width - thickness) / n_steps
    return rates


def timed(function, *arguments, **options):
    start = process_time()
    return function(*arguments, **options), process_time() - start


def root_mean_square(errors):
    return np.sqrt((errors**2).mean())


def speed(rules, n_plain):
    simulate(rules[:1]), plain_rates(rules[:1])  # Compile both.
    physics, seconds = timed(simulate, rules, random_state=0)
    rates, plain_seconds = timed(plain_rates, rules[:n_plain])
    plain_seconds *= len(rules) / n_plain
    print("| Simulating 20,000 rules | Seconds | Speed-up |\n|---|---|---|")
    print(f"| Plain Numba loop (timed on {n_plain:,}) | {plain_seconds:.1f} | |")
    print(f"| `simulate` | {seconds:.1f} | {plain_seconds / seconds:.0f}× |\n")
    print(f"Their rates correlate at {np.corrcoef(rates, physics['rate'][:n_plain])[0, 1]:.4f}.\n")
    return physics


def surrogate_error(rules, physics):
    surrogate, seconds = timed(
        SurfaceSurrogate(random_state=0).fit, rules[:N_TRAIN], physics[:N_TRAIN]
    )
    rules, physics = rules[N_TRAIN:], physics[N_TRAIN:].reset_index(drop=True)
    error = root_mean_square(surrogate.predict(rules) - physics)
    noise = root_mean_square(simulate(rules, random_state=1) - physics) / np.sqrt(2)
    guess = np.sqrt(2) * physics.std()
    print("| Quantity | Network | Random draw | Ratio | Simulator's noise | The paper |")
    print("|---|---|---|---|---|---|")
    published = {"rate": "0.12", "roughness": "0.17", "entropy": ""}
    for name, of_paper in published.items():
        figures = error[name], guess[name], error[name] / guess[name], noise[name] / guess[name]
        print(f"| {name} | {' | '.join(f'{figure:.3f}' for figure in figures)} | {of_paper} |")
    print(f"\nThe three networks took {seconds:.0f} s to train.\n")
    return surrogate


def design_error(surrogate, physics):
    aims = ["rate", "roughness"]
    # Rules that the surrogate never saw prove that these targets can be reached.
    witnesses = np.random.default_rng(2).random((N_TARGETS, 32))
    targets = simulate(witnesses, n_repeats=32, random_state=2)[aims]
    start = process_time()
    designs = [design_surface(surrogate, **aim, random_state=i) for i, aim in targets.iterrows()]
    seconds = (process_time() - start) / N_TARGETS
    print("| Fresh simulation | Median miss, rate | Median miss, roughness |")
    print("|---|---|---|")
    for label, n_repeats in {"One run": 1, "Mean of 100 runs": 100}.items():
        fresh = simulate([d.rule for d in designs], n_repeats=n_repeats, random_state=1000)[aims]
        miss = ((fresh - targets).abs() / physics[aims].std()).median()
        print(f"| {label} | {miss['rate']:.3f} | {miss['roughness']:.3f} |")
    reached = sum(design.reached for design in designs)
    print(f"\n{reached} of {N_TARGETS} were reported as reached, in {seconds:.1f} s each.")


if __name__ == "__main__":
    rules = np.random.default_rng(0).random((N_TRAIN + N_TEST, 32))
    physics = speed(rules, len(rules) if "plain" in sys.argv[1:] else len(rules) // 10)
    design_error(surrogate_error(rules, physics), physics)
