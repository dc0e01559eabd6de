"""An admin gives an action its view and its headline."""

import pytest
from django.urls import reverse

from reviewqueue.items import backlog
from reviewqueue.models import AuditEvent, Item
from reviewqueue.policies import updating
from tests.headlines.calls import calls, fresh
from tests.policies.answering import answer, shown
from tests.privacy.planted import EMAIL, leaks, mask
from tests.rig.cast import change_status
from tests.rig.policies import add_policy

API, PAGE = "/inboxes/payments/actions", "/inboxes/payments/actions/notify/"
ARGS = {"who": "depot@example.com", "words": "Where are the pallets?", "urgent": True}
NOTIFY = calls(("notify", ARGS))
SETTING = {
    "action": "notify",
    "view": "message",
    "arguments": {"to": "who", "body": "words"},
    "headline": "Tell {who}",
}
FORM = {"view": "message", "message-to": "who", "message-body": "words", "headline": "Tell {who}"}
PLAIN = "notify: who depot@example.com · words Where are the pallets? · urgent true"


def put(cast, *actions):
    return cast.admin.api()("PUT", API, {"actions": list(actions)})


def is_drawn_as_message(cast, item):
    return "is-message" in cast.reviewer.client().get(f"/items/{item.pk}/").text


def test_open_and_later_items_follow_a_setting_and_finished_ones_do_not(cast, make_item):
    finished, waiting = make_item(NOTIFY), make_item(NOTIFY)
    change_status(finished, Item.Status.DISMISSED)

    assert put(cast, SETTING).json() == {"actions": [SETTING]}

    items = [fresh(finished), fresh(waiting), make_item(NOTIFY)]
    assert [each.headline for each in items] == [PLAIN, *["Tell depot@example.com"] * 2]
    assert [is_drawn_as_message(cast, each) for each in items] == [False, True, True]


def test_a_change_keeps_an_items_version_and_approvals(cast, inbox, make_item):
    add_policy(inbox, approvals=2)
    item = make_item(NOTIFY)
    answer(cast.reviewer, item, {"choice": "approve"})
    before = shown(cast.colleague, item)

    put(cast, SETTING)

    assert shown(cast.colleague, item) == before | {"headline": "Tell depot@example.com"}


def test_a_worker_takes_the_items_for_which_the_request_had_no_time(cast, make_item, monkeypatch):
    monkeypatch.setattr(backlog, "SECONDS_IN_A_REQUEST", 0)
    items = [make_item(NOTIFY) for _ in range(3)]

    put(cast, SETTING)
    assert [fresh(each).headline == PLAIN for each in items] == [False, True, True]
    updating.catch_up()

    assert PLAIN not in [fresh(each).headline for each in items]


def test_removing_a_setting_brings_back_the_plain_view(cast, make_item):
    put(cast, SETTING)
    item = make_item(NOTIFY)

    cast.admin.client().post(f"{PAGE}remove/")

    assert (fresh(item).headline, is_drawn_as_message(cast, item)) == (PLAIN, False)


def test_each_change_is_on_the_record_and_a_repeat_is_not(cast, inbox):
    for actions in ([SETTING], [SETTING], []):
        put(cast, *actions)

    events = AuditEvent.objects.filter(kind__startswith="inbox.action_view").order_by("pk")
    assert [(each.kind, each.actor, each.content.read()) for each in events] == [
        ("inbox.action_view_set", "admin", {"after": SETTING}),
        ("inbox.action_view_removed", "admin", {"before": SETTING}),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"view": "letter"}, 'There is no view "letter"'),
        ({"arguments": {"to": "who"}}, "Choose the argument for “Body”"),
        ({"arguments": {"too": "who"}}, 'no role "too"'),
        ({"arguments": {"to": "who", "body": "who"}}, "only one role"),
        ({"view": ""}, "Choose a view first"),
        ({"view": "", "arguments": {}, "headline": ""}, "Choose a view or write a headline"),
        ({"headline": "Tell {who"}, "stray brace"),
        ({"headline": "a\nb"}, "one line"),
        ({"headline": "Tell ⟦email·1⟧"}, "is a mask"),
        ({"action": "\0"}, "printable"),
        ({"action": "other"}, "listed twice"),
    ],
)
def test_a_list_with_a_mistake_is_refused_whole_and_says_why(cast, inbox, change, cause):
    response = put(cast, SETTING | {"action": "other"}, SETTING | change)

    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert cast.auditor.api()("GET", API).json() == {"actions": []}


def test_the_preview_is_masked_and_saves_nothing(cast, inbox, make_item):
    mask(inbox)
    item = make_item(calls(("notify", ARGS | {"who": EMAIL})))

    preview = cast.admin.client().post(PAGE, FORM).text

    assert "Tell ⟦email·1⟧" in preview
    assert "is-message" in preview
    assert not leaks(preview)
    assert fresh(item).inbox.action_settings == ()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"headline": "Tell {whom}"}, "has no argument “whom”"),
        ({"message-body": "urgent"}, "cannot show the item"),
    ],
)
def test_the_page_refuses_what_does_not_fit_and_keeps_what_was_typed(
    cast, make_item, change, cause
):
    make_item(NOTIFY)

    response = cast.admin.client().post(PAGE, FORM | change | {"save": ""})

    assert response.status_code == 422
    assert cause in response.text
    assert f'value="{(FORM | change)["headline"]}"' in response.text


@pytest.mark.parametrize("name", ["crm/update", "..", "a b~2f%", "支払う"])
def test_an_item_leads_to_the_settings_of_an_action_of_any_name(cast, make_item, name):
    item, client = make_item(calls((name, {"n": 1}))), cast.admin.client()
    url = f"{reverse('edit_action_view', args=['payments', name])}?item={item.pk}"
    assert url in client.get(f"/items/{item.pk}/").text

    saved = client.post(url, {"headline": "Number {n}", "save": ""})

    assert (saved.url, fresh(item).headline) == (f"/items/{item.pk}/", "Number 1")
