"""Etch a crystal with a cellular automaton, learn the map from rule to physics, and invert it.

After Gurney, Rietman, Marcus and Andrews (1998). Saves surface.png.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skptg.surface import SurfaceSurrogate, design_surface, one_parameter_rules, simulate

# One parameter: an atom leaves with probability P, and lands with 1 − P.
desorption = np.linspace(0, 1, 51)
curves = simulate(one_parameter_rules(desorption), n_repeats=8, random_state=0)
print(f"Roughness peaks at P = {desorption[curves['roughness'].argmax()]:.2f}.\n")

# Thirty-two parameters: the paper's Table 1, from a smaller sample than its 10,000 + 10,000.
rules = np.random.default_rng(0).random((5000, 32))
physics = simulate(rules, random_state=0)[["roughness", "rate"]]
surrogate = SurfaceSurrogate(n_init=1, max_iter=300, random_state=0)
surrogate.fit(rules[:4000], physics[:4000])
network = np.sqrt(((surrogate.predict(rules[4000:]) - physics[4000:]) ** 2).mean())
guess = np.sqrt(2) * physics.std()
errors = pd.DataFrame({"network": network, "random guess": guess, "ratio": network / guess})
print(errors.round(3), end="\n\n")

# The inverse: a rule that grows the crystal quickly with a smooth top.
design = design_surface(surrogate, rate=0.5, roughness=0.8, random_state=0)
print(design)

figure, axes = plt.subplot_mosaic(
    [["etched", "etched"], ["designed", "designed"], ["rate", "roughness"]],
    figsize=(7.5, 6),
    height_ratios=[1, 1, 2],
    layout="constrained",
)
pictures = {
    "etched": (one_parameter_rules(0.7), "Etched at P = 0.7"),
    "designed": (design.rule, "Designed for a rate of 0.5 and a roughness of 0.8"),
}
for name, (rule, title) in pictures.items():
    _, lattices = simulate(rule, width=160, return_lattices=True, random_state=0)
    axes[name].imshow(lattices[0, -1], origin="lower", extent=(0, 160, 0, 100), cmap="Blues")
    axes[name].axhline(50, color="darkorange", linewidth=1, label="Surface at the start")
    axes[name].set(title=title, ylim=(36, 64), ylabel="Layer", xticks=[])
axes["etched"].legend(loc="upper right", frameon=False, borderpad=0)

for name, label in {"rate": "Rate (layers a step)", "roughness": "Roughness (layers)"}.items():
    axes[name].plot(desorption, curves[name], ".-")
    axes[name].axvline(0.37, color="grey", linestyle=":", label="The abstract's cusp")
    axes[name].set(xlabel="Probability of desorption, P", ylabel=label)
axes["rate"].legend(frameon=False)
figure.savefig("surface.png", dpi=110)
