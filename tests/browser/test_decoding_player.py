"""The decoding page under a person's keyboard."""

from playwright.sync_api import expect


def test_a_typed_start_is_continued_one_row_at_a_time(viewer):
    viewer.open("decoding?view=generate&temperature=0")
    with viewer.sees_change():
        viewer.type("text", "the <s> $x$ king")
    expect(viewer.tab.locator(".ls-caption").first).to_contain_text("“the <s> $x$ king")
    rows = viewer.tab.locator(".ls-plot").first.locator(".ytick")
    expect(rows).to_have_count(12)
    viewer.tab.locator(".ls-player input").press("Home")
    expect(rows).to_have_text(["king"])
    assert viewer.notices() == [] and viewer.layout_faults() == []
