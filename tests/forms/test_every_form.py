"""Every form in the URL table, posted twice and posted stale."""

import re

import pytest

from tests.core.test_access import rows
from tests.forms.pages import everything_stored, fields_of, fill, words
from tests.forms.table import FORMS, NOT_HERE, REMOVALS

# tests/core/test_access.py holds these rows to the URL table.
POSTED = {route for method, route, _, _ in rows() if method == "POST" and "/api/" not in route}
HERE = sorted(POSTED - {route for routes in NOT_HERE.values() for route in routes})
SETTINGS = [route for route in HERE if route not in FORMS or not FORMS[route].overwrites_nothing]


@pytest.fixture
def open_form(admin, names, make_item):
    def open_form(route, typed=None):
        form = FORMS[route]
        action = (form.action or route).format(**names)
        typed = {
            name: value.replace("{receiver}", names["receiver"])
            if isinstance(value, str)
            else value
            for name, value in (form.typed if typed is None else typed).items()
        }
        if route == "/inboxes/import/":  # Its first step only shows the list.
            typed = fields_of(admin.post(action, typed), action)
        if route == "/undo/":  # Of the second decision. The first must stay.
            for item in (make_item(), make_item()):
                decided = fill(admin, f"/bulk/?verdict=approve&item={item.pk}", action="/bulk/")()
            return fill(admin, decided["Location"], action=action)
        return fill(admin, form.page.format(**names) or action, typed, action)

    return open_form


def test_the_table_has_every_form_and_no_other():
    listed = [*FORMS, *(route for routes in NOT_HERE.values() for route in routes)]

    assert sorted(listed) == sorted(POSTED)


@pytest.mark.parametrize("route", HERE)
def test_a_form_that_is_posted_twice_acts_once(route, open_form):
    post = open_form(route)
    before = everything_stored()

    first = post()
    once = everything_stored()
    second = post(follow=True)

    assert first.status_code in (200, 303), words(first)
    assert once != before
    assert everything_stored() == once
    assert second.status_code == (409 if route == "/undo/" else 200), words(second)
    if FORMS[route].shows_secret:
        secret = re.search(r'class="secret">([^<]+)', first.text)[1]
        assert secret not in second.text
        assert "was already shown, and no second one was made" in second.text
    elif route == "/bulk/":
        assert [obstacle for _, _, obstacle in second.context["rows"]] == [""]


@pytest.mark.parametrize("route", SETTINGS)
def test_a_stale_form_is_refused_until_it_is_sent_knowingly(route, open_form, admin):
    form, post = FORMS[route], open_form(route)
    assert open_form(REMOVALS.get(route, route), form.meanwhile)().status_code == 303
    theirs = everything_stored()

    refused = post()

    assert refused.status_code == 409
    assert everything_stored() == theirs
    assert form.named in words(refused)
    for tag, inside in re.findall(r"(<form[^>]*>)(.*?)</form>", refused.text, re.DOTALL):
        assert "form_version" not in inside or 'autocomplete="off"' in tag, "Back would refill it"
    action = refused.wsgi_request.get_full_path()
    kept = fields_of(refused, action)
    assert all(kept[name] == [value] for name, value in form.typed.items() if name != "save")
    assert admin.post(action, kept | form.typed).status_code == 303
    assert everything_stored() != theirs
