import numpy as np
import pandas as pd
import pytest

from somlab import SOM, SomlabError, SomlabWarning, analyze, map_table
from somlab.analysis.descriptors import describe, with_codes_as_classes
from somlab.analysis.environment import compare_clusters
from somlab.tables.apply import ASKED

pytestmark = [
    pytest.mark.filterwarnings("ignore::somlab.SomlabWarning"),
    pytest.mark.usefixtures("statistics_on_demand"),
]

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)), pd.RangeIndex(1, 13), list("abc"))
ENV = pd.DataFrame({"depth": np.arange(12) + 0.5}, TABLE.index)


def depths(table, env):
    return analyze(SOM((2, 2)).fit(table), table, env, 2, shuffles=0).labels.iloc[:, 0].tolist()


@pytest.mark.parametrize(("table", "env"), [(TABLE.to_numpy(), ENV), (TABLE, ENV.to_numpy()), (TABLE, ENV[::-1])])
def test_each_sample_gets_its_own_environment(table, env):
    assert depths(table, env) == ENV["depth"].tolist()


def test_the_environment_may_be_a_file(tmp_path):
    ENV[::-1].to_csv(tmp_path / "env.csv", index_label="site")
    assert depths(TABLE, tmp_path / "env.csv") == ENV["depth"].tolist()


def test_an_array_of_another_length_is_refused():
    with pytest.raises(SomlabError, match="5 rows for 12 samples"):
        depths(TABLE, np.arange(5))


def test_swapped_arguments_are_explained():
    with pytest.raises(SomlabError, match="fitted SOM"):
        analyze(TABLE, SOM())


PLOT, YEAR = np.arange(120) // 10 + 1, 2001 + np.arange(120) % 10
NAMES = pd.Index([f"p{plot}_{year}" for plot, year in zip(PLOT, YEAR, strict=True)])
RUN_TOGETHER = [f"y{year}p{plot}" for year, plot in zip(YEAR, PLOT, strict=True)]
BY_PLOT = pd.DataFrame({"depth": np.arange(12) + 0.5}, pd.Index(map(str, range(1, 13))))


@pytest.mark.parametrize(
    ("own", "parts", "keys"),
    [
        (pd.DataFrame({"Plot No": PLOT * 1.0}), (), BY_PLOT.index),
        (pd.DataFrame({"pen": PLOT}, pd.RangeIndex(1, 121)), (), BY_PLOT.index.rename("Pen")),
        (pd.DataFrame({"year": YEAR, "pen": PLOT}), ("year", "pen"), BY_PLOT.index),
        (pd.DataFrame(index=NAMES.str.replace("_", " ")), ("pen", "year"), "p" + BY_PLOT.index),
        (pd.DataFrame(index=pd.MultiIndex.from_arrays([YEAR, PLOT], names=["year", "pen"])), (), range(1, 13)),
        (pd.DataFrame(index=NAMES), (), "P" + BY_PLOT.index),
        (pd.DataFrame({"file": [f"m{plot}.fcs" for plot in PLOT]}), (), "m" + BY_PLOT.index),
        (
            pd.DataFrame(index=NAMES.str.replace("_2001", "").str.replace(r"_(\d+)", r" (\1)", regex=True)),
            (),
            "p" + BY_PLOT.index,
        ),
    ],
    ids=["plot column", "same heading", "joined columns", "joined name", "two levels", "name", "file", "repeated name"],
)
def test_an_environment_with_a_row_a_subject_joins_to_all_its_visits(own, parts, keys):
    described = describe(own, BY_PLOT.set_axis(keys)[::-1], parts=parts)
    np.testing.assert_array_equal(described.labels["depth"], PLOT - 0.5)
    np.testing.assert_array_equal(described.subjects[described.subject], PLOT - 1)
    assert described.subject_for("depth") == described.subject


@pytest.mark.parametrize(
    "own", [pd.DataFrame(index=NAMES), pd.DataFrame(index=RUN_TOGETHER), pd.DataFrame({"enclosure": NAMES.str[:-5]})]
)
def test_a_measurement_that_never_changes_within_something_shows_it_to_be_the_subject(own):
    described = describe(own, pd.DataFrame({"depth": PLOT + 0.5}, own.index))
    np.testing.assert_array_equal(described.subjects[described.subject], PLOT - 1)


def test_with_a_time_a_piece_of_the_names_that_comes_once_at_each_is_the_subject():
    own = pd.DataFrame({"year": YEAR}, RUN_TOGETHER)
    with pytest.warns(SomlabWarning, match="for visits to one subject"):
        described = describe(own, None, time="year")
    np.testing.assert_array_equal(described.subjects[described.subject], PLOT - 1)
    assert described.subject_noun == "subject"
    with pytest.raises(SomlabError, match="say with --subject"):
        describe(own.set_axis([f"y{year}n{row}" for row, year in enumerate(YEAR)]), None, time="year")


def test_names_made_of_dots_and_dashes_have_no_pieces():
    own = pd.DataFrame(index=[f"{code:b}".replace("0", ".").replace("1", "-") for code in range(8, 64)])
    assert describe(own, pd.DataFrame({"length": own.index.str.len()}, own.index)).subject is None


def test_a_treatment_is_no_subject():
    own = pd.DataFrame(index=[f"dose{row % 3}_{row}" for row in range(60)])
    assert describe(own, pd.DataFrame({"dose": np.arange(60) % 3 * 2.5}, own.index)).subject is None


def test_each_column_is_permuted_by_the_unit_within_which_it_is_constant_and_identifiers_are_not_numbers():
    rng = np.random.default_rng(0)
    own = pd.DataFrame({"plot": PLOT, "year": YEAR, "sample id": np.arange(120), "depth": PLOT + 0.5})
    described = describe(own.assign(rain=YEAR % 7.5, wind=rng.random(120)), None, parts=("plot", "year"))
    result = compare_clusters(described, PLOT % 2, 2, rng)
    assert result["kind"].tolist() == ["identifier", "class", "identifier", "number", "number", "number"]
    assert result["subject"].dropna().to_dict() == {"year": "plot", "depth": "plot", "rain": "year", "wind": "plot"}
    assert described.labels.select_dtypes("number").columns.tolist() == ["depth", "rain", "wind"]


@pytest.mark.parametrize("noise", [0, 1])
def test_five_percent_of_random_plot_columns_pass_in_portal_and_the_treatment_is_found(reference_data, noise):
    table, env = (pd.read_csv(reference_data / f"portal_plot_year{name}.csv", index_col=0) for name in ("", "_env"))
    rng = np.random.default_rng(0)
    random = rng.normal(size=(25, 100))[env["plot_id"]] + noise * rng.normal(size=(len(env), 100))
    env = env.join(pd.DataFrame(random, env.index))
    result = analyze(SOM((6, 8), scaling="hellinger").fit(table), table, env, shuffles=0).environment
    assert 1 <= (result["p_value"].iloc[3:] <= 0.05).sum() <= 11
    assert (result["q_value"].iloc[3:] <= 0.05).sum() <= 1
    assert (result["q_value"].iloc[:3] <= 0.05).tolist() == [False, True, True]  # the plot, the year, the treatment


def test_the_subject_may_be_a_column_of_numbers_in_the_table_and_must_exist():
    som = SOM((2, 2)).fit(TABLE)
    assert analyze(som, TABLE.assign(cage=np.arange(12) // 2), subject="cage").study.descriptors.count("cage") == 6
    with pytest.raises(SomlabError, match=r"'cage' is not among .*'depth'"):
        analyze(som, TABLE, ENV, subject="cage")


def test_a_named_label_of_codes_is_a_class_and_stays_one_by_its_recipe(tmp_path):
    TABLE.assign(kind=[1, 3, 2, 2, 1, 3, 3, 3, 1, 2, 1, 2], depth=ENV["depth"]).to_csv(path := tmp_path / "table.csv")
    quick = {"shape": (2, 2), "clusters": 2, "shuffles": 0, "algorithm": "batch"}
    first = map_table(path, label=["kind", "depth"], **quick)
    for analysis in (first.analysis, map_table(path, recipe=first.recipe, **quick).analysis):
        assert analysis.environment["kind"].to_dict() == {"kind": "class", "depth": "number"}
        assert analysis.overlays.columns.tolist() == ["depth"]


def test_only_a_few_whole_numbers_that_were_named_are_codes():
    columns = {"gaps": [10, 20, 35, np.nan] * 3, "halves": [0.5, 1] * 6, "heights": np.arange(12) ** 2}
    labels = with_codes_as_classes(pd.DataFrame(columns | {"unnamed": [1, 2] * 6}), dict.fromkeys(columns, ASKED))
    assert labels.select_dtypes("number").columns.tolist() == ["halves", "heights", "unnamed"]
    assert labels["gaps"].dropna().unique().tolist() == ["10", "20", "35"]


def test_a_tie_for_the_commonest_class_is_called_one():
    described = describe(pd.DataFrame({"colour": list("abab" + "abbc" + "abcd")}), None)
    typical = compare_clusters(described, np.arange(12) // 4, 3, np.random.default_rng(0)).filter(like="cluster_")
    assert typical.loc["colour"].tolist() == ["tie: a / b", "b", "tie of 4 classes"]
