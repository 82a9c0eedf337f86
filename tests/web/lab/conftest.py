import pytest
from lab_driver import PATIENCE, Visitor, running_server


@pytest.fixture(scope="session")
def lab_address():
    with running_server() as address:
        yield address


@pytest.fixture
def still_page(page):
    page.set_viewport_size({"width": 1400, "height": 900})
    page.set_default_timeout(PATIENCE)
    page.emulate_media(reduced_motion="reduce")
    return page


@pytest.fixture
def visitor(still_page, lab_address):
    return Visitor(still_page, lab_address)
