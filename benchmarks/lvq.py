"""LVQ against R's `class::olvq1`, each with five units a class: python benchmarks/lvq.py [CSV...]

Each file has numbers, and the class in its last column; rows with gaps are left out. Needs Rscript and that package.
The accuracy is over five folds (row number modulo 5) of standardized rows, and the mean of five seeds.
"""

import subprocess
import sys
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.preprocessing import scale

from somlab import LVQ

SEEDS, UNITS = 5, 5
# Reads the class and then the variables, and prints the accuracy for each seed.
OLVQ1 = """
suppressWarnings(library(class)); given <- as.matrix(read.table(file("stdin"))); words <- as.integer(commandArgs(TRUE))
y <- factor(given[, 1]); x <- given[, -1]; folds <- (seq_along(y) - 1) %% 5
for (seed in seq_len(words[1])) {
    set.seed(seed); right <- 0
    for (fold in 0:4) {
        train <- folds != fold
        start <- lvqinit(x[train, ], y[train], size = words[2] * nlevels(y), prior = rep(1 / nlevels(y), nlevels(y)))
        found <- lvqtest(olvq1(x[train, ], y[train], start), x[!train, ])
        right <- right + sum(as.character(found) == as.character(y[!train]))
    }
    cat(right / length(y), "\\n")
}
"""


def olvq1(rows, classes):
    text = StringIO()
    np.savetxt(text, np.column_stack([classes, rows]))
    words = ["Rscript", "-e", OLVQ1, str(SEEDS), str(UNITS)]
    printed = subprocess.run(words, input=text.getvalue(), capture_output=True, text=True, check=True).stdout
    return np.loadtxt(StringIO(printed)).mean()


def ours(rows, classes, seeds=SEEDS, **settings):
    folds, right = np.arange(len(rows)) % 5, 0
    for seed, fold in np.ndindex(seeds, 5):
        lvq = LVQ(UNITS, random_state=seed, **settings).fit(rows[folds != fold], classes[folds != fold])
        right += np.sum(lvq.predict(rows[folds == fold]) == classes[folds == fold])
    return right / seeds / len(rows)


def tables(paths):
    found = {load.__name__[5:]: load(return_X_y=True) for load in (load_iris, load_breast_cancer, load_digits)}
    for path in paths:
        table = pd.read_csv(path).dropna()
        found[Path(path).stem] = table.iloc[:, :-1].select_dtypes("number"), table.iloc[:, -1]
    return {name: (scale(np.asarray(X, float)), pd.factorize(y)[0]) for name, (X, y) in found.items()}


if __name__ == "__main__":
    print("| table | rows, classes | OLVQ1 | somlab |")
    for name, (rows, classes) in tables(sys.argv[1:]).items():
        size = f"{len(rows):,}, {classes.max() + 1}"
        print(f"| {name} | {size} | {olvq1(rows, classes):.3f} | {ours(rows, classes):.3f} |", flush=True)
