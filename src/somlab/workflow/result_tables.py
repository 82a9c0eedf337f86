"""The CSV files of a result, by the stems of their names."""

import numpy as np
import pandas as pd

from somlab.analysis.descriptors import has_classes
from somlab.analysis.prediction import Prediction
from somlab.analysis.result import Analysis
from somlab.data import Dataset
from somlab.estimators.predicting import predicted_target, unscaled_predictions
from somlab.workflow.streamed import with_files


def result_tables(analysis: Analysis, shapes: pd.DataFrame | None, files: pd.Series | None) -> dict[str, pd.DataFrame]:
    """`shapes` are the scores of a search, and `files` has each row's file where there are several."""
    tables = _of_the_map(analysis) | ({} if shapes is None else {"shapes": shapes}) | _for_a_paper(analysis)
    tables |= _of_prediction(analysis, analysis.prediction) if analysis.prediction else {}
    tables["samples"] = with_files(tables["samples"], files)
    for name in ("samples", "units") if analysis.cluster_names else ():
        tables[name] = _with_cluster_names(tables[name], analysis.cluster_names)
    hits = analysis.study.file_hits
    return tables if hits is None else _of_all_rows(tables, hits)


def _with_cluster_names(frame: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    named, place = frame.copy(), frame.columns.get_loc("cluster") + 1
    named.insert(place, "cluster_name", frame["cluster"].map(dict(enumerate(names, 1))), allow_duplicates=True)
    return named


def _of_prediction(analysis: Analysis, found: Prediction) -> dict[str, pd.DataFrame]:
    """A sample whose target is blank has no fold, and its prediction is that of the final model."""
    som, index, tables = analysis.som, analysis.samples.index, {"prediction_scores": found.scores}
    folds = pd.Series(found.folds + 1, found.rows, "Int64", name="fold")
    if found.target.kind == "variables":
        predictions = pd.concat([folds, unscaled_predictions(som, found.predicted.to_numpy(), found.rows)], axis=1)
        tables["prediction_by_variable"] = found.by_variable
    else:
        columns = {"observed": found.observed.iloc[:, 0].array, "predicted": found.predicted.iloc[:, 0].array}
        predictions = folds.to_frame().assign(**columns)
        if len(blank := np.setdiff1d(analysis.study.placed, found.rows)):
            guessed = predicted_target(som, Dataset(analysis.study.values[blank]), np.ones(len(blank), bool))
            predictions = pd.concat([predictions, pd.DataFrame(guessed, blank)[["predicted"]]]).sort_index()
        tables |= {"confusion": found.confusion.add_prefix("predicted_")} if found.of_classes else {}
    return {"predictions": predictions.set_axis(index[predictions.index])} | tables


def _for_a_paper(analysis: Analysis) -> dict[str, pd.DataFrame]:
    suited, tables = analysis.suited, dict[str, pd.DataFrame]()
    if "differences" in suited:
        found = analysis.differences
        tables |= {"cluster_summary": found.summary, "kruskal_wallis": found.tests, "dunn": found.pairs}
    if "comparison" in suited:
        axes = [analysis.classical.ordination(method).scores.iloc[:, :2] for method in analysis.classical.methods]
        clusters = analysis.samples[["cluster"]].iloc[analysis.classical.rows]
        scores = clusters.assign(**{axis: column.to_numpy() for each in axes for axis, column in each.items()})
        tables |= {"comparison": analysis.comparison, "ordinations": scores}
    if "structuring" in suited:
        tables["structuring"] = analysis.structuring.to_frame()
        tables["diversity"] = analysis.diversity.set_axis(analysis.samples.index)
    if "trajectories" in suited:
        tables |= {"trajectories": analysis.trajectories, "transitions": analysis.transitions.add_prefix("to_")}
    if "ions" in suited and analysis.ions is not None:
        tables["ions"] = analysis.ions.set_axis(analysis.samples.index)
    return {name: table for name, table in tables.items() if len(table)}


def _of_the_map(analysis: Analysis) -> dict[str, pd.DataFrame]:
    samples = analysis.samples
    if analysis.flatters_its_samples:
        samples = samples.assign(held_out_distance=analysis.held_out.distances)
    if "streamed_rows" not in analysis.som.metadata_:
        samples = samples.assign(outlier=analysis.held_out.outliers)
    tables = {"samples": samples, "units": analysis.units}
    tables |= {} if analysis.study.of_distances else {"indicators": analysis.indicators}
    if analysis.has_populations:
        tables["populations"] = analysis.populations
        tables |= {"abundance": analysis.abundance.add_prefix("cluster_")} if len(analysis.abundance) > 1 else {}
        tables |= {"differential_abundance": analysis.differential} if analysis.design_columns else {}
    if len(analysis.clusters.scores):
        tables["cluster_scores"] = analysis.clusters.scores
    if len(analysis.environment):
        tables["environment"] = analysis.environment
    if classes := [name for name, column in analysis.labels.items() if has_classes(column)]:
        for by in ("cluster", "unit"):
            tables[f"counts_by_{by}"] = _counts({name: analysis.counts(name, by).T for name in classes}, by)
    return tables


def _of_all_rows(tables: dict[str, pd.DataFrame], hits: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Counts of all the rows in place of those of the analysed sample, whose own table gets another name."""
    kept = {name: frame for name, frame in tables.items() if not name.startswith(("samples", "counts_by"))}
    kept |= {"analysed_samples": tables["samples"], "units": tables["units"].assign(hits=hits.sum())}
    if len(hits) > 1:
        for by, counts in {"unit": hits, "cluster": hits.T.groupby(tables["units"]["cluster"]).sum().T}.items():
            kept[f"counts_by_{by}"] = _counts({"file": counts}, by)
    return kept


def _counts(by_column: dict[str, pd.DataFrame], by: str) -> pd.DataFrame:
    return pd.concat(by_column, names=["column", "class"]).add_prefix(f"{by}_")
