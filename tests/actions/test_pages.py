"""Views as they are stored and served."""

import re

from reviewqueue.models import Item
from tests.privacy.planted import mask
from tests.rig.cast import human_interrupt

OLD = "".join(f"line {number}\n" for number in range(2000)) + "owner = 'depot@example.com'\n"


def long_edit(old=OLD):
    args = {"file_path": "a.py", "old_string": old, "new_string": "first\n" + old}
    return human_interrupt("edit_file", args)


def folds_of(client, item):
    page = client.get(f"/items/{item.pk}/").text
    return page, re.findall(r'href="([^"]*/folds/[^"]*)"', page)


def test_a_large_fold_is_left_out_of_the_page_and_served_masked(cast, inbox, make_item):
    mask(inbox)
    client = cast.reviewer.client()
    page, links = folds_of(client, make_item(long_edit()))
    assert "line 1000" not in page
    assert len(links) == 2  # The raw arguments, and the unchanged lines.
    for link in links:
        for headers in ({}, {"HX-Request": "true"}):
            contents = client.get(link, headers=headers).text
            assert "line 1000" in contents
            assert "⟦email·1⟧" in contents
            assert "depot@example.com" not in contents


def test_a_fold_of_a_form_that_has_changed_is_refused(cast, make_item):
    client, item = cast.reviewer.client(), make_item(long_edit())
    _, [link, _] = folds_of(client, item)
    Item.objects.filter(pk=item.pk).update(version="another")
    reply = client.get(link)
    assert (reply.status_code, "line 1000" in reply.text) == (409, False)


def test_a_change_between_two_masked_values_is_still_a_change(cast, inbox, make_item):
    mask(inbox)
    old, new = (f"send_reports_to: {name}@example.com" for name in "ab")
    args = {"path": "a", "old_string": old, "new_string": new}
    page, _ = folds_of(cast.reviewer.client(), make_item(human_interrupt("edit_file", args)))
    assert re.findall("<mark>(.*?)</mark>", page) == ["⟦email·1⟧", "⟦email·2⟧"]


def test_an_item_that_was_stored_without_views_is_drawn_in_one(cast, make_item):
    item = make_item(long_edit())
    item.content.views = "[]"
    item.content.save(update_fields=["views"])
    page, _ = folds_of(cast.reviewer.client(), item)
    assert '<ins class="code-line">first\n</ins>' in page
