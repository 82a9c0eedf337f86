"""The built-in tables of `somlab demo`."""

import numpy as np
import pandas as pd

# Each habitat's place on the two gradients, both of which run from 0 to 1: (moisture, grazing).
_HABITATS = {"dry heath": (0.15, 0.2), "pasture": (0.3, 0.82), "fen": (0.85, 0.2), "wet meadow": (0.75, 0.75)}
_NICHE_WIDTH = 0.19


def simulated_meadows(sites: int = 70, species: int = 35, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulated counts of species at sites, and the sites' environment.

    Each species has a bell-shaped response to moisture and grazing, and is named for where it peaks.
    The sites lie around four habitats. `slope` has no effect on any species.
    """
    rng = np.random.default_rng(seed)
    habitat = rng.permutation(np.arange(sites) % len(_HABITATS))
    gradients = np.clip(rng.normal(np.array(list(_HABITATS.values()))[habitat], 0.09), 0, 1)
    optima = rng.uniform(size=(species, 2))
    remoteness = ((gradients[:, None] - optima) ** 2).sum(axis=2)
    expected = rng.lognormal(2.2, 0.5, species) * np.exp(-remoteness / (2 * _NICHE_WIDTH**2))

    index = pd.Index([f"S{number:02}" for number in range(1, sites + 1)], name="site")
    names = [
        f"{('dry', 'moist', 'wet')[int(moisture * 3)]}-{('tall', 'grazed')[int(grazing * 2)]} {number}"
        for number, (moisture, grazing) in enumerate(optima, start=1)
    ]
    environment = {
        "moisture": (100 * gradients[:, 0]).round(1),
        "grazing": (3 * gradients[:, 1]).round(2),
        "slope": rng.uniform(0, 12, sites).round(1),
        "habitat": np.array(list(_HABITATS))[habitat],
    }
    return pd.DataFrame(rng.poisson(expected), index, names), pd.DataFrame(environment, index)


def wines() -> tuple[pd.DataFrame, pd.DataFrame]:
    """scikit-learn's 178 wines with 13 measurements each, and each wine's cultivar."""
    from sklearn.datasets import load_wine

    bundle = load_wine(as_frame=True)
    index = pd.Index([f"W{number:03}" for number in range(1, len(bundle.data) + 1)], name="wine")
    cultivar = [f"cultivar {code + 1}" for code in bundle.target]
    return bundle.data.set_axis(index), pd.DataFrame({"cultivar": cultivar}, index)
