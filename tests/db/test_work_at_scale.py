"""SQLite knows no table's size, so a small change to a query can make it read every item."""

import pytest
from django.db import connection

from reviewqueue.models import Item
from reviewqueue.policies import absences
from reviewqueue.queue import counters

PAGES = ("/?inbox=all", "/?inbox=all&view=mine", "/refresh/?inbox=all", "/history/", "/users/")
MORE = 1000


def steps_of(work):
    """SQLite's own count of its instructions, which does not depend on the machine."""
    taken = []
    connection.connection.set_progress_handler(lambda: taken.append(1), 10)
    try:
        work()
    finally:
        connection.connection.set_progress_handler(None, 0)
    return 10 * len(taken)


def test_no_page_reads_every_open_item(cast, make_item):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL plans by its statistics.")
    client, item = cast.admin.client(), make_item()
    row = Item.objects.values().get() | {"id": None}
    works = {path: lambda path=path: client.get(path) for path in (*PAGES, f"/items/{item.pk}/")}
    works["the worker's look at absences"] = absences.catch_up

    def steps_with(more):
        keys = (f"{more}-{number}" for number in range(more))
        Item.objects.bulk_create(Item(**row | {"fingerprint": key}) for key in keys)
        counters.fold()
        return {name: steps_of(work) for name, work in works.items()}

    few, many = steps_with(500), steps_with(MORE)  # Both are past what a page may read.

    assert {name: many[name] for name in works if many[name] - few[name] >= MORE} == {}
