import pytest
from lab_driver import EXPORTED, PATIENCE, Visitor, running_server

from somlab.lab.export import export


@pytest.fixture(scope="session")
def lab_address():
    with running_server() as address:
        yield address


@pytest.fixture
def still_page(page):
    page.set_viewport_size({"width": 1400, "height": 900})
    page.set_default_timeout(PATIENCE)
    page.emulate_media(reduced_motion="reduce")
    yield page
    page.context.clear_cookies()  # the chosen colours


@pytest.fixture
def visitor(still_page, lab_address):
    return Visitor(still_page, lab_address)


@pytest.fixture(scope="session")
def site(browser, tmp_path_factory):
    return export(tmp_path_factory.mktemp("lab") / "site", lessons=EXPORTED).as_uri()


@pytest.fixture
def reader(still_page, site):
    still_page.context.set_offline(True)
    return Visitor(still_page, site)
