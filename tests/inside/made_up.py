"""Scores of a look inside, made up around given means."""

import numpy as np
import pandas as pd


def scores_with(means, columns, seeds=(1, 2, 3)):
    rng = np.random.default_rng(0)
    rows = [
        (*key, seed, f"g{game}", mean + rng.normal())
        for key, mean in means.items()
        for seed in seeds
        for game in range(20)
    ]
    return pd.DataFrame(rows, columns=[*columns, "seed", "game", "score"])
