import pytest
from bench import require_tool
from reporting.page.browser import CHROMIUM, Page, start_browser


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    require_tool(CHROMIUM or "chromium")
    require_tool("chromedriver")
    with start_browser(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def page(browser):
    """Every test also fails if the page logs an error, or tries to load anything."""
    page = Page(browser)
    page.resize(1280)
    yield page
    assert browser.get_log("browser") == []
