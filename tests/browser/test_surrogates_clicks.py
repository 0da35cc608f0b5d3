"""Real mouse clicks on the pictures of the surrogates page."""

from playwright.sync_api import expect

from tests.browser.test_tree_clicks import click
from tests.support import trained


def test_a_click_on_a_value_blanks_it_first(viewer):
    cholesterol = trained("surrogates").train.names.index("cholesterol") + 1
    viewer.open("surrogates?view=row")
    click(viewer, 1, cholesterol)
    assert viewer.params()["first"] == str(cholesterol)
    expect(viewer.tab.locator(".ls-caption").first).to_contain_text("Without cholesterol")
