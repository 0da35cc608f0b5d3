"""Uploading a table, correcting how it was read, and scoring a second one."""

import csv

import pytest
from playwright.sync_api import expect

from tests.odd_tables import ODD_TABLES

ROWS = [
    f"{k + 1};{k * 7 % 40},5;{'0' * (k % 2)}7;{'=1+1' if k * 7 % 40 < 20 else '<s>tall'}" for k in range(40)
]
PLANTS = "\n".join(["My plants", "id;höhe;plot;sort", *ROWS]).encode("latin-1")


def correct(viewer, name, label):
    viewer.tab.locator(f".st-key-preview-{name}").get_by_role("combobox").click()
    viewer.tab.get_by_role("option", name=label, exact=True).click()


def heading(viewer, column):
    return viewer.tab.locator(".ls-sheet th", has_text=column)


def done(viewer):
    viewer.tab.get_by_role("button", name="Done").click()
    expect(viewer.tab.get_by_role("dialog")).to_have_count(0)
    viewer.settle()


def opened_with(viewer, path, data=PLANTS):
    viewer.open(path)
    viewer.upload("data", "plants.csv", data)
    expect(viewer.tab.locator(".ls-sheet")).to_be_visible()
    viewer.settle()


def test_the_preview_shows_the_reading_and_takes_corrections(viewer):
    opened_with(viewer, "tree?data=heart&target=age")
    dialog = viewer.tab.get_by_role("dialog")
    expect(dialog).to_contain_text("40 rows, 4 columns")
    expect(dialog).to_contain_text("Left out line 1, above the table: 'My plants'")
    expect(heading(viewer, "sort")).to_contain_text("target: 2 classes")
    expect(heading(viewer, "left out")).to_contain_text("an ID")
    expect(viewer.tab.locator(".ls-sheet td", has_text="<s>tall").first).to_be_visible()

    correct(viewer, "kind", "Numeric")  # of the first column, the ID
    expect(heading(viewer, "left out")).to_have_count(0)
    correct(viewer, "task", "Regression")
    expect(dialog).to_contain_text("Not changed. task: regression needs numbers")
    correct(viewer, "target", "höhe")
    expect(heading(viewer, "höhe")).to_contain_text("target: an amount")
    correct(viewer, "task", "Classification")
    expect(heading(viewer, "höhe")).to_contain_text("target: 40 classes")
    done(viewer)
    assert (
        viewer.params().items() >= {"kinds": "id:numeric", "target": "höhe", "task": "classification"}.items()
    )
    assert "höhe" not in viewer.tab.locator(".ls-caption").first.inner_text()

    viewer.tab.locator(".st-key-preview button:visible").click()
    correct(viewer, "header", "No header")
    expect(dialog).to_contain_text("41 rows")
    done(viewer)
    assert viewer.params()["header"] == "none"
    assert not {"kinds", "target"} & viewer.params().keys()


def test_a_useless_file_is_refused_and_the_page_keeps_what_it_had(viewer):
    opened_with(viewer, "forest?trees=5")
    done(viewer)
    picture, params = viewer.picture(), viewer.params()
    for data, cause in ((b" \n", "is empty"), (bytes(range(256)), "is binary"), (b"a\n1\n2\n", "one column")):
        viewer.upload("data", "bad.csv", data)
        expect(viewer.tab.locator(".ls-error")).to_contain_text(cause)
        viewer.settle()
        assert (viewer.picture(), viewer.params()) == (picture, params)


def test_a_second_file_is_scored_and_downloaded_as_text(viewer):
    opened_with(viewer, "tree?view=score")
    done(viewer)
    viewer.upload("predict", "wrong.csv", b"a,plot\n1,7\n")
    expect(viewer.tab.locator(".ls-error")).to_contain_text("no column 'höhe'")
    viewer.settle()
    viewer.upload("predict", "new.csv", "plot,höhe,id\n7,35.5,101\n7,2,102\n".encode())
    expect(viewer.tab.locator(".ls-caption").first).to_contain_text("answers for 2 rows")
    viewer.settle()
    with viewer.tab.expect_download() as download:
        viewer.tab.get_by_role("button", name="Download as CSV").click()
    assert download.value.suggested_filename == "predictions.csv"
    with download.value.path().open(encoding="utf-8-sig") as file:
        rows = [(row["ID (id)"], row["prediction"]) for row in csv.DictReader(file)]
    assert rows == [("101", "<s>tall"), ("102", "'=1+1")]


def test_another_viewer_with_the_link_sees_nothing_of_the_upload(viewer, new_viewer):
    opened_with(viewer, "tree")
    done(viewer)
    assert "höhe" in viewer.picture()
    other = new_viewer()
    other.open(viewer.tab.url.removeprefix(f"{viewer.address}/"))
    assert "Upload the file again" in " ".join(other.notices())
    expect(other.tab.locator(".ls-plot").first).to_contain_text("Adelie")
    seen = other.picture() + other.tab.content()
    assert not any(secret in seen for secret in ("höhe", "plants", "tall"))


@pytest.mark.parametrize("table", ["markup", "30 classes", "100 levels", "Unix times"])
def test_an_odd_table_is_laid_out_cleanly(viewer, table):
    opened_with(viewer, "tree", ODD_TABLES[table].data)
    done(viewer)
    assert viewer.layout_faults() == []
    assert viewer.tab.locator("s, del, .katex").count() == 0
