"""The queries that are compiled once, and how many queries a page takes."""

from datetime import timedelta
from functools import partial

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import F, Max, Model, signals
from django.test.utils import CaptureQueriesContext, override_settings

from reviewqueue.db.compiled import CompiledQuery, compiled_once
from reviewqueue.db.expressions import among, is_among
from reviewqueue.decisions.decide import decide
from reviewqueue.models import Item
from reviewqueue.policies import assigning
from reviewqueue.questions.model import Answer
from tests.db import workload
from tests.rig.cast import add_inbox

MOST_QUERIES = {
    "/?inbox=all": 12,
    "/?inbox=all&q=pay": 13,
    "/?inbox=all&view=sending": 12,
    "/refresh/?inbox=all": 9,
    "/items/ID/": 15,
    "/history/": 13,
    "/api/v1/items?status=open": 9,
    "/api/v1/items?status=decided": 10,
}


def laid_open(row, depth=2):
    if not isinstance(row, Model):
        return repr(row)
    state = row._state
    own = {name: repr(value) for name, value in vars(row).items() if name != "_state"}
    joined = {k: laid_open(v, depth - 1) for k, v in state.fields_cache.items() if depth}
    return type(row), own, joined, state.adding, state.db


def test_every_compiled_query_gives_what_the_plain_orm_does(transactional_db, cast, monkeypatch):
    call, found_rows, differences = CompiledQuery.__call__, set(), []

    def both_ways(query, *arguments):
        with override_settings(COMPILE_QUERIES=False):
            plain = call(query, *arguments)
        compiled = call(query, *arguments)
        # Without an order, PostgreSQL's two plans may give the rows in two orders.
        listed = list if query._build(*arguments).ordered else partial(sorted, key=repr)
        if listed(map(laid_open, compiled)) != listed(map(laid_open, plain)):
            differences.append((query.name, compiled, plain))  # A job would swallow an error.
        found_rows.update([query.name] if plain else [])
        return compiled

    monkeypatch.setattr(CompiledQuery, "__call__", both_ways)
    workload.work(cast.admin, cast.reviewer, cast.colleague)

    assert differences == []
    assert found_rows == {query.name for query in workload.compiled_queries()}


def test_the_switch_builds_each_query_afresh(make_item, settings):
    item, built = make_item(), []

    @compiled_once
    def find(pk):
        built.append(pk)
        return Item.objects.filter(pk=pk)

    settings.COMPILE_QUERIES = False

    assert find(item.pk) == find(item.pk) == [item]
    assert built == [item.pk, item.pk]


def test_a_compiled_query_outside_a_queries_module_is_refused():
    with pytest.raises(TypeError, match=r"belongs in a queries"):
        compiled_once(add_inbox)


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


def test_every_kind_of_result_is_what_the_orm_gives(cast, make_item):
    held, free = make_item("100%s sure? (y/n)"), make_item()
    assigning.assign(cast.admin.actor, held.pk, "reviewer-2")

    for shape in (
        lambda items: items.select_related("inbox__sync", "handling__assignee", "oversight"),
        lambda items: items.select_related("content").defer("content__rendered", "note"),
        lambda items: items.annotate(graph=F("thread__graph")).filter(title__contains="100%s"),
        lambda items: items.values("asked_at", "closed_at", "jammed", key=F("thread__key")),
        lambda items: items.values_list("pk").annotate(Max("asked_at"), Max("closed_at")),
        lambda items: items.values_list("repeated", flat=True).distinct(),
    ):

        def build(ids, shape=shape):
            return shape(Item.objects.filter(is_among(F("pk"), ids)).order_by("pk"))

        ids = (held.pk, free.pk)
        expected = list(map(laid_open, build(ids)))
        assert list(map(laid_open, compiled_once(build)(ids))) == expected != []


def test_postgresql_prepares_only_the_compiled_queries(make_item):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite's own driver keeps its statements.")
    item = make_item()
    compiled_once(lambda pk: Item.objects.filter(pk=pk, note="compiled"))(item.pk)
    Item.objects.filter(note="private").exists()
    with connection.cursor() as cursor:
        cursor.execute("SELECT string_agg(statement, ' ') FROM pg_prepared_statements")
        assert "'compiled'" in cursor.fetchone()[0]
    assert "private" not in repr(vars(connection.connection._prepared))


def test_no_model_counts_on_its_constructor():
    own = [model for model in apps.get_models() if model.__init__ is not Model.__init__]
    assert own == []
    assert signals.pre_init.receivers + signals.post_init.receivers == []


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
        decide(cast.reviewer.actor, decided.pk, [Answer("accept")], None)
        assigning.assign(cast.admin.actor, held.pk, "reviewer-2")
        make_item(inbox=inbox)  # To come next.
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
        as_htmx = {"HX-Request": "true", "On-Screen-Ms": "900"}
        found["a decision, and the next item"] = counted(
            lambda: client.post(f"/items/{item.pk}/answer/", form, headers=as_htmx)
        )
        return found

    few = counts(grow(0))
    many = counts([grow(number) for number in range(1, 5)][-1])

    assert many == few
    assert many.pop("a decision, and the next item") <= 25
    assert {path: count for path, count in many.items() if count > MOST_QUERIES[path]} == {}


def test_a_page_that_is_only_still_there_draws_nothing(cast, make_item, django_assert_num_queries):
    client, item = cast.reviewer.client(), make_item()
    path = f"/refresh/?item={item.pk}&looking&still_here"
    client.get(path)

    with django_assert_num_queries(5):
        assert client.get(path).status_code == 204
    assert item.presences.get().user == cast.reviewer.user
