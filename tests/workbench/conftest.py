import pytest
from workbench_driver import User, running_workbench

from somlab.tables.demo import simulated_meadows
from somlab.workbench.work import Work


@pytest.fixture(scope="session")
def workbench():
    """Its address and its desk. The tests share it, and so each other's cached maps."""
    with running_workbench() as running:
        yield running


@pytest.fixture(scope="session")
def tab(browser, workbench):
    """Shared, since opening one takes longer than most of the tests."""
    with browser.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        yield page


@pytest.fixture
def arrive(tab, workbench):
    """Gives a user whose page starts from this work. The test fails if the page logs an error."""
    address, desk = workbench

    def with_work(work):
        desk.latest = work
        return User(tab, address).arrive()

    tab.errors.clear()
    tab.context.clear_cookies()
    tab.set_viewport_size({"width": 1200, "height": 800})
    yield with_work
    assert tab.errors == []


@pytest.fixture
def user(arrive):
    return arrive(Work())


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
def mapper(arrive, survey_work):
    """A user who has the survey's map before them."""
    return arrive(survey_work).click("See the map")
