from playwright.sync_api import expect

from benchmarks.serving import free_port, server
from engine.experiment import no_progress
from engine.hub import DISTILGPT2
from tests.browser.driver import Viewer


def test_with_no_network_the_page_says_so_and_carries_on(chromium, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with server(tmp_path, warm_up=False) as (_, address), chromium.new_context() as context:
        viewer = Viewer(context, address)
        viewer.open("attention?text=The+bear+ran")
        embedded = viewer.picture()
        viewer.choose("model", "distilgpt2")
        expect(viewer.tab.locator(".ls-notice")).to_contain_text("a download of about 356 MB")
        viewer.press("Download")
        expect(viewer.tab.locator(".ls-notice")).to_contain_text("no network connection")
        viewer.settle()
        assert (viewer.picture(), viewer.params()) == (embedded, {"text": "The bear ran"})


def test_a_downloaded_model_is_one_click_away(viewer):
    DISTILGPT2.fetch(no_progress)
    viewer.open("attention")
    with viewer.sees_change():
        viewer.choose("model", "distilgpt2")
    expect(viewer.tab.locator(".ls-title").first).to_contain_text("distilgpt2")
    assert viewer.layout_faults() == []
