import pytest
from lab_driver import EXPORTED, PATIENCE, Visitor, running_server

from somlab.lab.export import export


@pytest.fixture(scope="session")
def lab_address():
    with running_server() as address:
        yield address


@pytest.fixture(scope="session")
def tab(browser):
    """Shared, because opening one takes longer than most tests."""
    with browser.new_page(reduced_motion="reduce") as page:
        page.set_default_timeout(PATIENCE)
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        yield page


@pytest.fixture
def still_page(tab):
    """The tab, empty and with nothing remembered. The test fails if the page logs an error."""
    tab.errors.clear()
    tab.set_viewport_size({"width": 1400, "height": 900})
    tab.emulate_media(reduced_motion="reduce", color_scheme="light")
    tab.context.set_offline(False)
    yield tab
    tab.evaluate("location.hash && addEventListener('pagehide', () => sessionStorage.clear())")
    tab.goto("about:blank")
    tab.context.clear_cookies()
    assert tab.errors == []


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
