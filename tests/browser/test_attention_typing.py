"""The attention page under a person's mouse and keyboard."""

from playwright.sync_api import expect

PAGE = "attention"
PIXEL = """([x, y]) => {
    const plot = document.querySelector('.ls-plot'), {xaxis, yaxis} = plot._fullLayout;
    const {left, top} = plot.getBoundingClientRect();
    return [left + xaxis._offset + xaxis.l2p(x), top + yaxis._offset + yaxis.l2p(y)];
}"""


def click_in_plot(viewer, x, y):
    viewer.tab.mouse.move(*viewer.tab.evaluate(PIXEL, [x, y]))
    expect(viewer.tab.locator(".hovertext")).to_be_attached()
    with viewer.sees_change():
        viewer.tab.mouse.down()
        viewer.tab.mouse.up()


def edit_score(viewer, row, column, score):
    grid = viewer.tab.locator(".stDataFrame")
    expect(grid.locator("canvas").first).to_be_visible()
    box = grid.bounding_box()
    x, y = box["x"] + box["width"] - 80 * (3.5 - column), box["y"] + box["height"] * (row + 1.5) / 5
    viewer.tab.mouse.dblclick(x, y, delay=50)
    cell = viewer.tab.locator("#portal input")
    cell.fill(score)
    with viewer.sees_change():
        cell.press("Enter")


def test_edited_scores_reach_the_picture_and_the_link_and_another_example_replaces_them(viewer):
    viewer.open(f"{PAGE}?view=by-hand")
    viewer.tab.get_by_role("button", name="Edit the scores").click()
    edit_score(viewer, 1, 0, "7")
    expect(viewer.tab.locator(".ls-plot").first.get_by_text(".5000")).to_have_count(2)
    edit_score(viewer, 3, 2, "-1.5")
    assert viewer.params()["lecture_scores"] == "10,-2,6,3,7,7,2,-4,-3,4,5,-8,2,1,-1.5,6"

    with viewer.sees_change():
        viewer.choose("example", "Each word wants the next")
    assert viewer.params() == {"view": "by-hand", "example": "leaky"}


def test_a_click_chooses_a_query_and_a_head(viewer):
    viewer.open(PAGE)
    click_in_plot(viewer, 15, 0)  # a masked cell of the middle matrix
    assert viewer.params() == {"query": "0"}
    expect(viewer.tab.locator(".ls-plot").first).to_contain_text("Output for [BEGIN]")

    with viewer.sees_change():
        viewer.open_tab("Heads and Q, K, V")
    click_in_plot(viewer, 3, 1)
    assert viewer.params() == {"view": "heads", "head": "2-4"}
    expect(viewer.tab.locator(".ls-caption").first).to_contain_text("Layer 2, head 4")


def test_a_typed_sentence_is_drawn_as_typed(viewer):
    viewer.open(f"{PAGE}?query=8")
    with viewer.sees_change():
        viewer.type("text", "the the <s>")
    assert viewer.params() == {"text": "the the <s>"}
    rows = viewer.tab.locator(".ls-plot").first.locator(".ytick").all_text_contents()
    assert "".join(rows).replace("␣", "") == "[BEGIN]thethe<s>"
    assert viewer.notices() == [] and viewer.layout_faults() == []

    with viewer.sees_change():
        viewer.type("text", "the little fox ran " * 100)
    expect(viewer.tab.locator(".ls-caption").first).to_contain_text("The text was cut")
    assert viewer.layout_faults() == []
