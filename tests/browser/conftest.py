import os
import random
import shutil

import pytest
from playwright.sync_api import sync_playwright

from benchmarks.serving import server
from tests.browser.driver import Viewer
from tests.support import KEPT_RESULTS

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")


@pytest.fixture(scope="session")
def chromium():
    path = os.environ.get("LEARNSCOPE_CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs Chromium on the PATH, or named by LEARNSCOPE_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-software-rasterizer"]
        )


@pytest.fixture(scope="session")
def address(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with server(folder, warm_up=False, cache=KEPT_RESULTS) as (_, address):
        yield address
    log = (folder / "server.log").read_text()
    assert "Traceback" not in log, log


@pytest.fixture
def new_viewer(chromium, address):
    """Opens a fresh browser. Afterwards, none may have hit a script error or asked for anything outside."""
    viewers = []

    def open_browser(**options):
        context = chromium.new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
        viewers.append(Viewer(context, address))
        return viewers[-1]

    yield open_browser
    for viewer in viewers:
        viewer.tab.context.close()
    assert [problem for viewer in viewers for problem in viewer.outside + viewer.errors] == []


@pytest.fixture
def untried_seed():
    """For a test that watches training, which a cached result would skip."""
    return random.SystemRandom().randrange(1000, 2**30)


@pytest.fixture
def viewer(new_viewer):
    return new_viewer()
