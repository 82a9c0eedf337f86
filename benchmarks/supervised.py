"""Supervised maps against R kohonen's `supersom`: python benchmarks/supervised.py [CSV...]

Each file has numbers, and its target in the last column: text for classes. Needs Rscript and that package.
Scores are over five folds (row number modulo 5) of standardized rows, on hexagons, and the mean of three seeds.
With no file it times 100,000 simulated rows.
"""

import subprocess
import sys
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, make_classification
from sklearn.preprocessing import scale
from workloads import HEADER, median_seconds, show

from somlab import SOMClassifier, SOMRegressor

# Reads the target and then the variables. For each seed it prints the seconds taken and each row's held-out prediction,
# which is read from the codebook of its best unit: kohonen's own `predict` has no answer on an empty unit.
SUPERSOM = """
suppressWarnings(library(kohonen)); given <- as.matrix(read.table(file("stdin")))
words <- as.integer(commandArgs(TRUE))
x <- given[, -1]; y <- if (words[1]) classvec2classmat(factor(given[, 1])) else given[, 1, drop = FALSE]
folds <- (seq_len(nrow(x)) - 1) %% 5
for (seed in seq_len(words[3])) {
    set.seed(seed); found <- rep(NaN, nrow(x)); began <- Sys.time()
    for (fold in seq_len(words[4]) - 1) {
        train <- folds != fold
        m <- supersom(list(x = x[train, ], y = y[train, , drop = FALSE]), somgrid(words[2], words[2], "hexagonal"))
        codes <- m$codes$y[map(m, list(x = x[!train, ]), whatmap = "x")$unit.classif, , drop = FALSE]
        found[!train] <- if (words[1]) max.col(codes, "first") - 1 else codes
    }
    cat(as.numeric(Sys.time() - began, units = "secs"), found, "\\n")
}
"""


def kohonen(rows, target, side, seeds=3, folds=5):
    """The seconds for each seed, and (seeds, rows) predictions."""
    text = StringIO()
    np.savetxt(text, np.column_stack([target, rows]))
    words = ["Rscript", "-e", SUPERSOM, *map(str, [int(target.dtype.kind == "i"), side, seeds, folds])]
    printed = subprocess.run(words, input=text.getvalue(), capture_output=True, text=True, check=True).stdout
    found = np.loadtxt(StringIO(printed), ndmin=2)
    return found[:, 0], found[:, 1:]


def ours(rows, target, side, seeds=3, folds=5):
    kind, found = SOMClassifier if target.dtype.kind == "i" else SOMRegressor, np.full((seeds, len(rows)), np.nan)
    for seed, fold in np.ndindex(seeds, folds):
        held = np.arange(len(rows)) % 5 == fold
        found[seed, held] = kind((side, side), random_state=seed).fit(rows[~held], target[~held]).predict(rows[held])
    return found


def score(found, target):
    """The accuracy, or R2."""
    errors = (found - target)[~np.isnan(found)]
    return np.mean(errors == 0) if target.dtype.kind == "i" else 1 - np.mean(errors**2) / target.var()


def compare(name, rows, target):
    rows, side = scale(rows), 6 if len(rows) < 300 else 8 if len(rows) < 1500 else 12
    theirs, mine = score(kohonen(rows, target, side)[1], target), score(ours(rows, target, side), target)
    what = "accuracy" if target.dtype.kind == "i" else "R2"
    print(f"| {name}, {len(rows):,} rows, {side} x {side} | {what} | {theirs:.3f} | {mine:.3f} |", flush=True)


def speed():
    rows, classes = make_classification(125_000, 20, n_informative=8, n_classes=5, random_state=0)
    rows = scale(rows)
    (their_seconds,), theirs = kohonen(rows, classes, 15, 1, 1)
    seconds, mine = median_seconds(lambda: ours(rows, classes, 15, 1, 1))
    note = f"accuracy {score(mine, classes):.3f} against {score(theirs, classes):.3f}"
    print(HEADER)
    show("classifier, 100,000 x 20, 15 x 15", seconds, "kohonen", their_seconds, note)


if __name__ == "__main__" and len(sys.argv) == 1:
    speed()
elif __name__ == "__main__":
    print("| table | score | kohonen | somlab |\n|---|---|---|---|")
    compare("digits", *load_digits(return_X_y=True))
    for path in sys.argv[1:]:
        table = pd.read_csv(path).dropna()
        last = table.iloc[:, -1]
        target = last.to_numpy(float) if last.dtype.kind in "iuf" else pd.factorize(last)[0]
        compare(Path(path).stem, table.iloc[:, :-1].select_dtypes("number").to_numpy(float), target)
