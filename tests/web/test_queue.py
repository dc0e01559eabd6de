import re
from datetime import timedelta

import pytest
from django.db import connection
from django.templatetags.static import static
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reviewqueue.decisions.decide import decide
from reviewqueue.items import triage
from reviewqueue.models import Handling, Item, ItemContent
from reviewqueue.policies import assigning
from reviewqueue.questions.model import Answer
from tests.rig.cast import add_inbox, human_interrupt

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(st.characters())
    | st.just("<script>alert(1)</script>"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.text(max_size=5) | st.sampled_from(["question", "options", "type"]),
            inner,
            max_size=3,
        )
    ),
    max_leaves=8,
)


@pytest.fixture
def titles(cast):
    client = cast.reviewer.client()

    def listed(query):
        return [Item.objects.get(pk=pk).title for pk in ids_in(client.get(f"/?inbox=all&{query}"))]

    return listed


def ids_in(response):
    return [int(pk) for pk in re.findall(r'<li data-item="(\d+)"', response.text)]


def test_the_last_inbox_is_remembered(inbox, cast):
    client = cast.reviewer.client()
    client.get("/?inbox=payments")
    assert client.get("/").url == "/?inbox=payments"
    client.get("/?inbox=all")
    assert client.get("/").status_code == 200


def test_filters_and_order(make_item, titles, cast):
    old, urgent, _ = [
        make_item(human_interrupt(name), graph=name[0]) for name in ("old", "urgent", "new")
    ]
    Item.objects.filter(pk=old.pk).update(asked_at=timezone.now() - timedelta(hours=2))
    Item.objects.filter(pk=urgent.pk).update(priority=5)
    assigning.assign(cast.admin.actor, old.pk, "reviewer-2")

    assert titles("") == ["urgent", "old", "new"]
    assert titles("sort=oldest") == ["old", "urgent", "new"]
    assert titles("sort=newest") == ["new", "urgent", "old"]
    assert titles("graph=n") == titles("action=new") == ["new"]
    assert titles("age=1h") == titles("assignee=reviewer-2") == ["old"]
    assert titles("assignee=-") == ["urgent", "new"]


@pytest.mark.parametrize("sort", ["priority", "oldest", "newest"])
def test_paging_lists_each_item_once_even_with_equal_times(sort, make_item, cast):
    items = [make_item() for _ in range(13)]
    Item.objects.update(asked_at=timezone.now())
    Item.objects.filter(pk=items[5].pk).update(priority=1)
    client, url, seen = cast.reviewer.client(), f"/?inbox=all&size=10&sort={sort}", []
    while url:
        response = client.get(url)
        seen += ids_in(response)
        url = response.context["next_page"]

    assert sorted(seen) == [item.pk for item in items]


def test_a_claim_and_a_snooze_run_out(make_item, titles, cast):
    claimed, snoozed = make_item(human_interrupt("claimed")), make_item(human_interrupt("snoozed"))
    triage.claim(cast.reviewer.actor, claimed.pk)
    triage.snooze(cast.reviewer.actor, snoozed.pk, timedelta(hours=1))
    refused = cast.colleague.client().post(f"/items/{claimed.pk}/handle/", {"claim": ""})
    page_context = cast.reviewer.client().get("/").context["page_context"]

    assert b"reviewer-1 claimed it first" in refused.content
    assert (titles(""), titles("view=mine"), titles("view=unassigned")) == (
        ["claimed"],
        ["claimed"],
        [],
    )
    assert [page_context.count(view) for view in ("open", "mine", "unassigned", "snoozed")] == [
        1,
        1,
        0,
        1,
    ]
    Handling.objects.update(claimed_until=timezone.now(), snoozed_until=timezone.now())
    assert titles("view=unassigned") == ["claimed", "snoozed"]
    triage.claim(cast.colleague.actor, claimed.pk)


def test_nobody_is_assigned_what_they_cannot_decide(make_item, cast):
    path = f"/items/{make_item().pk}/handle/"
    for name in ("outsider", "auditor"):
        assert cast.admin.client().post(path, {"assign": name}).status_code == 422
    assert not Handling.objects.exists()


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("rebook", True), ("REBOOK_ship", True), ("frost", True), ("zurich", True),
        ("160-45872910", True), ("ops@example.com", True), ("4500", True), ("東京", True),
        ("frost rebook", True), ("frost nowhere", False), ("book", False),
        ('" OR *', False), ("frost' | 'x", False), ("NOT frost", False), ("%", False),
    ],
)  # fmt: skip
def test_search(typed, found, make_item, cast):
    args = {"awb": "160-45872910", "to": ["ops@example.com"], "kg": 4500, "via": "Zürich 東京都"}
    item = make_item(human_interrupt("rebook_shipment", args, "A **frost** is due."))
    make_item(human_interrupt("other", {}))

    response = cast.reviewer.client().get("/", {"inbox": "all", "q": typed})

    assert ids_in(response) == ([item.pk] if found else [])


def test_search_finds_a_thread_id_but_only_in_ones_own_inboxes(make_item, cast):
    secret = add_inbox("secret", "https://other.invalid")
    secret.memberships.all().delete()
    mine, hidden = make_item(), make_item(inbox=secret)
    api = cast.reviewer.api()

    def search(item):
        return [each["id"] for each in api("GET", f"/items?q={item.thread.key}").json()["items"]]

    assert (search(mine), search(hidden)) == ([mine.pk], [])


def test_pages_make_no_more_queries_for_more_items(make_item, cast):
    client, first = cast.reviewer.client(), make_item()

    def queries():
        client.get(f"/items/{first.pk}/")
        with CaptureQueriesContext(connection) as captured:
            client.get(f"/items/{first.pk}/")
        return len([query for query in captured if query["sql"].startswith("SELECT")])

    few = queries()
    for _ in range(6):
        triage.claim(cast.colleague.actor, make_item().pk)

    assert queries() <= few + 1  # Renewing the watch on the inbox may fall due.


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(payload=JSON, wrapped=st.booleans())
def test_any_payload_is_stored_and_shown(payload, wrapped, make_item, cast):
    item = make_item(human_interrupt("act", {"value": payload}) if wrapped else payload)
    client = cast.admin.client()

    page = client.get(f"/items/{item.pk}/")
    editor = client.post(f"/items/{item.pk}/answer/", {"version": item.version, "pick": "1"})

    for response in (page, editor):
        assert response.status_code == 200
        assert b"<script>alert" not in response.content


def test_earlier_questions_from_another_inbox_stay_there(make_item, cast):
    private = add_inbox("private", "https://other.invalid")
    private.memberships.all().delete()
    old, new = make_item(human_interrupt("secret_action"), inbox=private), make_item()
    Item.objects.filter(pk=old.pk).update(thread=new.thread, status="delivered")
    Item.objects.filter(pk=new.pk).update(jammed=True, status="failed")

    def sees_it(person):
        replies = [
            person.client().get(f"/items/{new.pk}/"),
            person.api()("GET", f"/items/{new.pk}/thread"),
        ]
        return [b"secret_action" in reply.content for reply in replies]

    assert (sees_it(cast.admin), sees_it(cast.reviewer)) == ([True, True], [False, False])


def test_bad_news_is_not_taken_as_read_by_a_pane_that_reloads_itself(cast, make_item):
    item, client = make_item(), cast.reviewer.client()
    decide(cast.reviewer.actor, item.pk, [Answer("accept")], None)
    item.decisions.update(outcome="failed", unread_outcome=True)

    for trigger, still_unread in (("reload", True), (f"row-{item.pk}", False)):
        client.get(f"/items/{item.pk}/", headers={"HX-Request": "true", "HX-Trigger": trigger})
        assert item.decisions.get().unread_outcome == still_unread


def test_a_static_file_is_kept_only_under_its_own_version():
    address = static("styles.css")

    assert "max-age" in Client().get(address)["Cache-Control"]
    assert Client().get(f"{address}0")["Cache-Control"] == "no-store"


def test_an_open_pane_learns_of_a_warning_that_came_later(cast, make_item):
    item, client = make_item(), cast.reviewer.client()
    state = client.get(f"/items/{item.pk}/").context["pane"].state
    url = f"/refresh/?item={item.pk}&state={state}&answering=yes"
    assert "This item has changed" not in client.get(url).text

    ItemContent.objects.update(warnings='["Any answer passes a breakpoint."]')

    assert "This item has changed" in client.get(url).text


def test_a_refresh_tells_nothing_of_an_item_that_one_may_not_see(cast, make_item):
    url = f"/refresh/?item={make_item().pk}"
    seen = ['id="team"' in each.client().get(url).text for each in (cast.reviewer, cast.outsider)]
    assert seen == [True, False]
