import numpy as np
import pandas as pd
import pytest

from somlab import SOM, SomlabError, analyze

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
