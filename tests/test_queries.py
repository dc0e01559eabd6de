"""The queries that are compiled once, and how many queries a page takes."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviewqueue import deciding
from reviewqueue.models import Item
from reviewqueue.queries import among, compiled_once
from reviewqueue.questions.model import Answer
from reviewqueue.triage import handling
from tests.rig.cast import add_inbox

MOST_QUERIES = {
    "/?inbox=all": 20,
    "/?inbox=all&q=pay": 21,
    "/?inbox=all&view=sending": 20,
    "/refresh/?inbox=all": 15,
    "/items/ID/": 35,
    "/history/": 12,
    "/api/v1/items?status=open": 8,
    "/api/v1/items?status=decided": 9,
}


def test_each_call_has_its_own_arguments_and_text_stays_text(make_item):
    @compiled_once
    def asked(ids, title, since):
        return Item.objects.filter(pk__in=among(ids), title=title, asked_at__gte=since)

    first, second = make_item("Ready? (y/n)"), make_item("It's 100%s' OR '1? (y/n)")
    both, early = (first.pk, second.pk), first.asked_at

    assert asked(both, first.title, early) == [first]
    assert asked(both, second.title, early) == [second]
    assert asked(both, first.title, early + timedelta(microseconds=1)) == []
    assert asked((), first.title, early) == []


def test_a_query_that_changes_its_argument_is_refused(db):
    @compiled_once
    def after(pk):
        return Item.objects.filter(pk=pk + 7)

    with pytest.raises(TypeError, match="as they are"):
        after(1)


def test_queries_do_not_grow_with_items_or_inboxes(cast, make_item):
    client, api = cast.reviewer.client(), cast.reviewer.api()

    def grow(number):
        inbox = add_inbox(f"desk-{number}", f"https://{number}.invalid")
        decided, held, item = (make_item(inbox=inbox) for _ in range(3))
        deciding.decide(cast.reviewer.actor, decided.pk, [Answer("accept")], None)
        handling.assign(cast.admin.actor, held.pk, "reviewer-2")
        return item

    def counted(request):
        with CaptureQueriesContext(connection) as queries:
            assert request().status_code == 200
        return len([each for each in queries if "SAVEPOINT" not in each["sql"]])

    def counts(item):
        def get(path):
            path = path.replace("ID", str(item.pk))
            return api("GET", path[7:]) if path.startswith("/api") else client.get(path)

        for path in MOST_QUERIES:
            get(path)
        found = {path: counted(lambda path=path: get(path)) for path in MOST_QUERIES}
        form = {"version": item.version, "send": "0"}
        found["a decision, and the next item"] = counted(
            lambda: client.post(f"/items/{item.pk}/answer/", form, headers={"HX-Request": "true"})
        )
        return found

    few = counts(grow(0))
    many = counts([grow(number) for number in range(1, 5)][-1])

    assert many == few
    assert many.pop("a decision, and the next item") <= 60
    assert {path: count for path, count in many.items() if count > MOST_QUERIES[path]} == {}
