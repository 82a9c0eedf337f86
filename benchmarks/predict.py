"""What `--predict` claims of real and of shuffled targets: python benchmarks/predict.py TABLE[,ENV]:TARGET...

The skill is the share of the baseline's errors that the map avoids, and a gain is claimed if its interval excludes 0.
A random forest gets the same folds and scaled rows. A column that is constant within subjects is shuffled among them,
and is then scored a second time with `--subject none`, whose folds share subjects.
"""

import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from somlab import SomlabWarning, map_table
from somlab.analysis.descriptors import is_constant
from somlab.analysis.prediction import predict_target

SHUFFLES = 40


def forest_skill(analysis):
    found = analysis.prediction
    whole = found.target.kind == "variables"
    kind = RandomForestClassifier if found.of_classes else RandomForestRegressor
    inputs = pd.get_dummies(found.target.given).to_numpy(float) if whole else analysis.study.rows.data
    known = found.observed.squeeze(axis=1).to_numpy()
    guess = cross_val_predict(kind(random_state=0), inputs[found.rows], known, cv=PredefinedSplit(found.folds))
    return replace(found, predicted=pd.DataFrame(guess, found.observed.index)).skill[0]


def shuffled(analysis, study, rows, subjects):
    """The mean skill, and how often a gain is claimed."""
    given, firsts, skills = analysis.target.given, rows[np.unique(subjects, return_index=True)[1]], []
    for seed in range(SHUFFLES):
        order = np.arange(len(given))
        order[rows] = np.random.default_rng(seed).permutation(firsts)[subjects]
        target = replace(analysis.target, given=given.iloc[order].set_axis(given.index))
        skills.append(predict_target(replace(study, seed=seed), analysis.table, target).skill)
    skill, least = np.transpose(skills)
    return f"{skill.mean():.2f} | {np.sum(least > 0)} of {SHUFFLES}"


def report(request):
    files, _, column = request.rpartition(":")
    analysis = map_table(*files.split(","), predict=column, shuffles=0).analysis
    found, study, name = analysis.prediction, analysis.study, f"{Path(files.split(',')[0]).stem}, {column}"
    by_subject = is_constant(found.target.given.iloc[found.rows, 0], found.subjects)
    units = found.rows, found.subjects if by_subject else np.arange(len(found.rows))
    print(f"| {name} | {found.skill[0]:.2f} | {forest_skill(analysis):.2f} | {shuffled(analysis, study, *units)} |")
    if by_subject:
        study = replace(study, descriptors=replace(study.descriptors, subjects={}))
        skill = predict_target(study, analysis.table, found.target).skill[0]
        print(f"| the same, `--subject none` | {skill:.2f} | | {shuffled(analysis, study, *units)} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", SomlabWarning)
    requests = sys.argv[1:] or sys.exit(__doc__)
    print("| table, target | skill | the forest's | skill, shuffled | gains claimed, shuffled |")
    for request in requests:
        report(request)
