"""Views as they are stored and served."""

import re
from dataclasses import replace

import pytest

from reviewqueue.actions import VIEWS, limits
from reviewqueue.models import Item
from tests.headlines.calls import calls
from tests.privacy.planted import leaks, mask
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


@pytest.mark.parametrize(
    ("limit", "room"), [("MAX_SLOW", 2500), ("MAX_CHARACTERS", 2500), ("MAX_LINES", 250)]
)
def test_the_parts_of_an_item_share_its_limits(cast, make_item, monkeypatch, limit, room):
    worked_on, view = set(), VIEWS["file_write"]

    def noting(work):
        return lambda call, *more: worked_on.add(call.text("path")) or work(call, *more)

    watched = replace(view, draw=noting(view.draw), headline=noting(view.headline))
    monkeypatch.setitem(VIEWS, view.id, watched)
    monkeypatch.setattr(limits, limit, room)
    files = [("Write", {"path": f"{n}.py", "content": f"x{n} = 1234\n" * 100}) for n in range(6)]

    item = make_item(calls(*files, ("execute", {"command": "ls"})))
    page, _ = folds_of(cast.reviewer.client(), item)

    assert worked_on == {"0.py", "1.py"}
    assert re.findall(r'class="action is-(\w+)', page) == ["file_write", "file_write", "shell"]
    assert page.count("x5 = 1234") >= 100


def test_a_masked_look_alike_address_has_a_note_that_gives_none_of_it_away(cast, inbox, make_item):
    mask(inbox)
    addresses = ("zanzibar@quokka.example", "zanzibar@qu\u043ekka.example")
    item = make_item(calls(*[("send_message", {"to": each, "text": "Hi"}) for each in addresses]))

    page, _ = folds_of(cast.reviewer.client(), item)

    plain, odd = page.split('id="part-2"')
    assert "not plain ASCII" not in plain
    assert "The address behind ⟦email·2⟧ is not plain ASCII." in odd
    assert re.findall(r'data-held-by="(.*?)"', page) == ["listed-1"]
    assert not leaks(page)
    assert not re.search("\u043e|U\\+043E|Cyrillic", page)
