"""`SOMOutlierDetector` against scikit-learn's detectors, all with their defaults: python benchmarks/outliers.py NPZ...

Each file has `X`, and `y` with 1 for an outlier, as those of ADBench (github.com/Minqi824/ADBench) have. Up to 3,000
random rows are standardized. "own" scores the rows that were trained on, outliers among them. "new" trains on half of
the ordinary rows and scores the rest. The figures are the area under the ROC curve / the average precision.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import scale

from somlab import SOMOutlierDetector

MOST_ROWS, FEWEST_OUTLIERS = 3000, 3


def strangeness(training, rows):
    forest, ours = IsolationForest(random_state=0).fit(training), SOMOutlierDetector().fit(training)
    factor = LocalOutlierFactor(novelty=True).fit(training)
    return {
        "isolation forest": -forest.score_samples(rows),
        "local outlier factor": -(factor.negative_outlier_factor_ if rows is training else factor.score_samples(rows)),
        "distance to the best unit": ours.som_.match(rows).distance,
        "somlab": -ours.score_samples(rows),
        "somlab, neighbor_share=0.01": -ours.set_params(neighbor_share=0.01).score_samples(rows),
    }


def compared(path):
    table = np.load(path)
    kept = np.random.default_rng(0).permutation(len(table["y"]))[:MOST_ROWS]
    rows, outlying = scale(table["X"][kept].astype(float)), table["y"][kept] == 1
    if outlying.sum() < FEWEST_OUTLIERS:
        return
    clean = ~outlying & (np.arange(len(rows)) % 2 == 0)
    for task, (training, scored, truth) in {
        "own": (rows, rows, outlying),
        "new": (rows[clean], rows[~clean], outlying[~clean]),
    }.items():
        for name, scores in strangeness(training, scored).items():
            yield task, name, Path(path).stem, roc_auc_score(truth, scores), average_precision_score(truth, scores)


if __name__ == "__main__":
    records = [record for path in sys.argv[1:] or sys.exit(__doc__) for record in compared(path)]
    scores = pd.DataFrame(records, columns=["task", "detector", "table", "auc", "precision"])
    areas = scores.pivot(index=["task", "table"], columns="detector", values="auc")
    print(
        areas.loc["own"].round(3).to_string(),
        f"\n\n| {scores['table'].nunique()} tables | task | mean | somlab is ahead on |",
    )
    for (task, name), own in scores.groupby(["task", "detector"], sort=False):
        ahead = (areas.loc[task, "somlab"] > areas.loc[task, name]).sum()
        print(f"| {name} | {task} | {own['auc'].mean():.3f} / {own['precision'].mean():.3f} | {ahead} |")
