import pytest
from playwright.sync_api import expect

from reviewqueue.fields.pickers import picker_for
from tests.browser.inspection import faults_of
from tests.rig.cast import human_interrupt
from tests.rig.site import press

# As the agent wrote it, what the picker opens with, what is picked, and what is sent.
EDITS = {
    "zoned": (
        "2030-01-31T09:00:15.250+05:30",
        "2030-01-31T09:00:15",
        "2031-02-03T04:05:06",
        "2031-02-03T04:05:06.250+05:30",
    ),
    "spaced": (
        "2030-01-31 09:00 UTC",
        "2030-01-31T09:00",
        "2031-02-03T04:05",
        "2031-02-03 04:05 UTC",
    ),
    "compact": ("20300131T090000Z", "2030-01-31T09:00", "2031-02-03T04:05", "20310203T040500Z"),
    "dotted": ("31.01.2030", "2030-01-31", "2031-02-03", "03.02.2031"),
    "time": ("09:00", "09:00", "16:30", "16:30"),
}


@pytest.mark.parametrize("text", ["01/02/2030", "2030-02-31", "25:00", "09:00 PM", "2030-01-31 x"])
def test_what_is_not_certainly_a_date_or_a_time_has_no_picker(text):
    assert picker_for(text) is None


def test_a_picker_changes_the_digits_and_nothing_else(cast, make_item, visit):
    args = {key: each[0] for key, each in EDITS.items()} | {"left": "2030-01-31t09:00:00z"}
    item = make_item(human_interrupt("book", args))
    page = visit(cast.reviewer, f"/items/{item.pk}/")
    press(page, "Edit")

    for key, (_, opens_with, picked, _) in EDITS.items():
        button = page.get_by_role("button", name=f" for {key}")
        button.click()
        picker = button.locator("+ input")
        assert picker.input_value().startswith(opens_with)
        picker.fill(picked)
    expect(page.locator("#item .edit-diff").first).to_contain_text("16:30")
    assert not faults_of(page, "pickers")
    press(page, "Send edited")

    expect(page.locator("#toasts")).to_contain_text("Undo")
    [sent] = cast.reviewer.api()("GET", f"/items/{item.pk}").json()["resume"]
    assert sent["args"]["args"] == args | {key: each[3] for key, each in EDITS.items()}
