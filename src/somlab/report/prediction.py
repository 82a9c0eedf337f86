"""The finding, the methods and the caption of a prediction."""

from somlab.analysis.prediction import CONFIDENCE, Prediction
from somlab.analysis.result import Analysis
from somlab.errors import counted
from somlab.figures.predictions import MOST_CLASSES_DRAWN, MOST_POINTS
from somlab.report.numbers import as_text
from somlab.report.prose import in_prose


def _what(analysis: Analysis, found: Prediction) -> tuple[str, str]:
    """What is predicted, and from what."""
    table = "the species" if analysis.community else "the markers" if analysis.study.of_cells else "the variables"
    table = "the distances" if analysis.study.of_distances else table
    return (table, "the environment") if found.target.kind == "variables" else (in_prose([found.target.name]), table)


def prediction_finding(analysis: Analysis) -> str:
    if not (found := analysis.prediction):
        return ""
    (target, source), (skill, least) = _what(analysis, found), found.skill
    ours, plain = found.scores.loc["map"], found.scores.loc["baseline"]
    subject = analysis.study.descriptors.subject_noun
    held = f"held-out {analysis.sample_noun}s" + f", whose {in_prose([subject])} was new to it" * bool(subject)
    held = "held-out stretches of time" if analysis.study.descriptors.is_series else held
    if found.of_classes:
        score = f"got {ours['accuracy']:.0%} right, against {plain['accuracy']:.0%} for the commonest class in training"
    else:
        error, baseline = as_text(ours["rmse"]), as_text(plain["rmse"])
        score = f"had an error (RMSE) of {error}, against {baseline} for the mean (R² {skill:.2f})"
    doubt = "" if least > 0 else " That gain could be chance." if skill > 0 else " That is no better than guessing."
    return f"Predicting {target} from {source} for {held}, a supervised map {score}.{doubt}"


def prediction_method(analysis: Analysis) -> str:
    if not (found := analysis.prediction):
        return ""
    (target, source), subject = _what(analysis, found), analysis.study.descriptors.subject
    ours, plain, whole = found.scores.loc["map"], found.scores.loc["baseline"], found.target.kind == "variables"
    in_series = analysis.study.descriptors.is_series
    units = "folds" if in_series else "subjects" if subject else f"{analysis.sample_noun}s"
    rows, cols = found.model.som_.shape_
    inputs = " in the first map's distance, with any scaling learnt from the training folds alone"
    if whole:
        inputs = f" ({in_prose(found.target.given.columns, 30)}; numbers standardized)"
        inputs += ". They were predicted as they were scaled for the first map"
    elif analysis.study.of_distances:
        inputs = " to the samples that it was trained on"
    score = (
        f"The accuracy was {ours['accuracy']:.3f} and the mean of the classes' accuracies "
        f"{ours['balanced_accuracy']:.3f}, against {plain['accuracy']:.3f} and {plain['balanced_accuracy']:.3f} for "
        "the commonest class of the training folds."
        if found.of_classes
        else f"The root mean squared error{', over all of them,' * whole} was {ours['rmse']:.3g}, against "
        f"{plain['rmse']:.3g} for the mean of the training folds; R², 1 minus the ratio of their squares, was "
        f"{ours['r2']:.3f}."
    )
    return (
        f"A second, supervised map (Melssen et al. 2006; {rows} by {cols} units when fitted to all) predicted {target} "
        f"from {source}{inputs}. It was scored by {found.folds.max() + 1}-fold cross-validation on "
        f"{counted(len(found.rows), analysis.sample_noun)}"
        + f", with all that share {in_prose([subject])} in one fold" * bool(subject)
        + ", each fold being one stretch of time" * in_series
        + f"; a held-out {analysis.sample_noun} was matched on {source} alone. {score} The map avoided "
        f"{found.skill[0]:.0%} of that baseline's {'mistakes' if found.of_classes else 'squared error'}; a "
        f"{CONFIDENCE:.0%} paired t interval over the {units}, "
        f"which is approximate since the folds share training data, reached down to {found.skill[1]:.0%}."
    )


def prediction_caption(analysis: Analysis) -> str:
    found = analysis.prediction
    assert found
    target, held = _what(analysis, found)[0], f"held-out {analysis.sample_noun}s"
    if found.of_classes:
        return (
            f"Confusion matrix of {target}: the number of {held} of each class that were given each class. "
            "Correct predictions lie on the diagonal."
            + " The rarest classes are drawn as one."
            * (len(found.confusion) > MOST_CLASSES_DRAWN)
        )
    return (
        f"Observed against predicted values of {target}, for {held}"
        + ", as scaled for the map, with a point for each of them in each sample" * (found.target.kind == "variables")
        + f" ({MOST_POINTS:,} random points)" * (int(found.observed.count().sum()) > MOST_POINTS)
        + ". Perfect predictions would lie on the dashed line."
    )
