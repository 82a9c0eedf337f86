import pytest
from workbench_driver import User, running_workbench

from somlab.tables.demo import simulated_meadows
from somlab.workbench.work import Work


@pytest.fixture(scope="session")
def workbench():
    """Its address and its desk. The tests share it, and so each other's cached maps."""
    with running_workbench() as running:
        yield running


@pytest.fixture
def user(page, workbench):
    address, desk = workbench
    desk.latest = Work()
    page.set_viewport_size({"width": 1400, "height": 900})
    return User(page, address).arrive()


@pytest.fixture(scope="session")
def tables(tmp_path_factory):
    """A small survey with a title, blanks and totals, its sites, and next year's of both."""
    folder = tmp_path_factory.mktemp("tables")
    counts, sites = simulated_meadows(34, 8)
    counts = counts[counts.any(axis=1)][:30]
    sites = sites.loc[counts.index]
    survey = counts[:24].assign(Total=counts[:24].sum(axis=1)).astype(str).replace("0", "")
    (folder / "survey.csv").write_text("Meadow survey (simulated)\n\n" + survey.to_csv(lineterminator="\n"))
    sites = sites[["habitat", "moisture"]]
    for name, table in {"sites": sites[:24], "next-year": counts[24:], "next-sites": sites[24:]}.items():
        table.to_csv(folder / f"{name}.csv")
    return folder


@pytest.fixture(scope="session")
def survey_work(workbench, tables):
    store = workbench[1].store
    table, env = (store.add(name, (tables / name).read_bytes()) for name in ("survey.csv", "sites.csv"))
    return Work(table=table, env=env)


@pytest.fixture
def mapper(page, workbench, survey_work):
    """A user who has the survey's map before them."""
    address, desk = workbench
    desk.latest = survey_work
    page.set_viewport_size({"width": 1400, "height": 900})
    return User(page, address).arrive().click("See the map")
