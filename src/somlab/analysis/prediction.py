"""How well a supervised map predicts a target, on samples and subjects that it never saw."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t as student
from sklearn.base import clone
from sklearn.metrics import cohen_kappa_score

from somlab.analysis.study import Study
from somlab.analysis.targets import FEWEST_KNOWN, Target
from somlab.compute.compiler import Array
from somlab.errors import SomlabError, counted, quiet
from somlab.estimators.held_out import FOLDS, folds_of
from somlab.estimators.supervised import SOMClassifier, SOMRegressor

CONFIDENCE = 0.95
_SHARED_SETTINGS = ("shape", "grid", "toroidal", "random_state")


@dataclass(frozen=True, repr=False, eq=False)
class Prediction:
    """The frames have a row for each sample that was scored, and the map's variables are in its scaled space."""

    target: Target
    model: Any  # a `SOMClassifier` or `SOMRegressor`, fitted to all those samples
    rows: Array  # their places in the table
    folds: Array
    subjects: Array  # a number for each, which the visits of one subject share
    observed: pd.DataFrame
    predicted: pd.DataFrame  # by a map that was trained without the sample's fold
    baseline: pd.DataFrame  # the commonest class or the mean of the other folds

    @property
    def of_classes(self) -> bool:
        return self.target.kind == "classes"

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for the map and one for the baseline."""
        guesses = {"map": self.predicted, "baseline": self.baseline}
        return pd.DataFrame({name: self._scores(each) for name, each in guesses.items()}).T.rename_axis("predictor")

    @cached_property
    def skill(self) -> tuple[float, float]:
        """The share of the baseline's errors (squared, for numbers) that the map avoids, and its lower bound.

        The bound is that of a paired t interval, in which each subject counts once.
        """
        ours, plain = (np.bincount(self.subjects, self._losses(each)) for each in (self.predicted, self.baseline))
        gains = plain - ours
        margin = student.ppf((1 + CONFIDENCE) / 2, len(gains) - 1) * gains.std(ddof=1) / np.sqrt(len(gains))
        return float(gains.mean() / (plain.mean() or np.nan)), float((gains.mean() - margin) / (plain.mean() or np.nan))

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """The number of samples of each observed class (rows) that were given each class (columns)."""
        observed, predicted = (each.iloc[:, 0].to_numpy() for each in (self.observed, self.predicted))
        classes = pd.Series(np.unique(observed))
        classes = classes[pd.to_numeric(classes, errors="coerce").sort_values(kind="stable").index].tolist()
        counts = pd.crosstab(observed, predicted).reindex(index=classes, columns=classes, fill_value=0)
        return counts.rename_axis(index="observed", columns="predicted")

    @cached_property
    def by_variable(self) -> pd.DataFrame:
        """Each predicted variable's `rmse` and `r2`, the best first."""
        ours, plain = (((each - self.observed) ** 2).mean() for each in (self.predicted, self.baseline))
        scores = pd.DataFrame({"rmse": np.sqrt(ours), "r2": 1 - ours / plain.where(plain > 0)})
        return scores.sort_values("r2", ascending=False, kind="stable").rename_axis("variable")

    def _losses(self, guess: pd.DataFrame) -> Array:
        observed, guessed = self.observed.to_numpy(), guess.to_numpy()
        return np.asarray(np.nansum(observed != guessed if self.of_classes else (observed - guessed) ** 2, axis=1))

    def _scores(self, guess: pd.DataFrame) -> dict[str, float]:
        losses = self._losses(guess)
        if self.of_classes:
            classes = pd.concat([self.observed.iloc[:, 0], guess.iloc[:, 0]])
            observed, guessed = np.split(pd.factorize(classes)[0], 2)  # numbers sort far sooner than names
            return {
                "accuracy": 1 - losses.mean(),
                "balanced_accuracy": 1 - pd.Series(losses).groupby(observed).mean().mean(),
                "kappa": cohen_kappa_score(observed, guessed),
            }
        errors = (guess - self.observed).abs().to_numpy()
        r2 = 1 - losses.sum() / (self._losses(self.baseline).sum() or np.nan)
        return {"rmse": np.sqrt(np.nanmean(errors**2)), "mae": np.nanmean(errors), "r2": r2}


def predict_target(study: Study, table: pd.DataFrame, target: Target) -> Prediction:
    """Cross-validate a supervised map, and then fit it to every sample whose target is known."""
    settings = {name: getattr(study.som, name) for name in _SHARED_SETTINGS}
    if target.kind == "variables":
        inputs, outputs = target.given, pd.DataFrame(study.rows.data, table.index, table.columns, float)
        model = SOMRegressor(**settings, layers="auto", scaling="standardize")
    else:
        inputs, outputs = table, target.given
        model = (SOMClassifier if target.kind == "classes" else SOMRegressor)(
            **settings, metric=study.som.metric, scaling=study.som.scaling
        )
    rows = study.placed[target.given.iloc[study.placed].notna().any(axis=1).to_numpy()]
    observed = outputs.iloc[rows]
    if len(rows) < FEWEST_KNOWN:
        raise SomlabError(f"--predict has {counted(len(rows), 'sample')} to learn from, and needs {FEWEST_KNOWN}.")
    subject = study.descriptors.subject
    subjects = pd.factorize(study.descriptors.subjects[subject][rows] if subject else rows)[0]
    if study.descriptors.is_series:  # a step's neighbours would give it away, so stretches are held out whole
        subjects = folds_of(len(rows), in_time=True)[np.argsort(study.descriptors.in_order_of_time(rows))]
    if subjects.max() == 0:
        raise SomlabError(
            f"All samples to learn from share one {subject!r}, so none can be held out: use --subject none."
        )
    folds = deal_folds(subjects, observed, study.generator("folds"))
    predicted, baseline = observed.copy(), observed.copy()

    def fit(own: Array) -> tuple[Any, Array]:
        """With the inputs that it uses: not the distances to other rows, nor a column whose values are all in those."""
        columns = own if study.of_distances else np.flatnonzero(inputs.iloc[own].notna().any())
        known = outputs.iloc[own].dropna(axis=1, how="all").squeeze(axis=1).to_numpy()
        with quiet():  # the map of the same rows has said it all
            return clone(model).fit(inputs.iloc[own, columns], known), columns

    for fold in study.watched("Predicting", range(folds.max() + 1), folds.max() + 1):
        held, known = folds == fold, observed[folds != fold]
        plain = known.mode().iloc[0] if target.kind == "classes" else known.mean().fillna(0)
        baseline.loc[held] = predicted.loc[held] = np.tile(plain.to_numpy(), (held.sum(), 1))
        if (known.nunique() > 1).any():  # or there is only that one answer to learn
            fitted, columns = fit(rows[~held])
            with quiet():
                guess = fitted.predict(inputs.iloc[rows[held], columns])
            predicted.loc[held, known.notna().any().to_numpy()] = np.reshape(guess, (held.sum(), -1))
    return Prediction(target, fit(rows)[0], rows, folds, subjects, observed, predicted, baseline)


def deal_folds(subjects: Array, observed: pd.DataFrame, rng: np.random.Generator) -> Array:
    """Each row's fold. Whole subjects are dealt out in the order of their targets, so that the folds are alike."""
    order = rng.permutation(subjects.max() + 1)
    if observed.shape[1] == 1:
        ranks = pd.Series(pd.factorize(observed.iloc[:, 0], sort=True)[0]).groupby(subjects).median().to_numpy()
        order = order[np.argsort(ranks[order], kind="stable")]
    return np.asarray((np.argsort(order) % FOLDS)[subjects])
