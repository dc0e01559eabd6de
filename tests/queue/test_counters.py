import random
from collections import Counter
from datetime import timedelta

from reviewqueue.items import triage
from reviewqueue.lib.errors import Refused
from reviewqueue.models import Item, Tally
from reviewqueue.policies import assigning, groups
from reviewqueue.queue import counters, listing, queries
from reviewqueue.web.page_context import PageContext
from reviewqueue.web.queue_params import VIEWS, QueueParams
from tests.rig.cast import add_inbox, change_status
from tests.rig.policies import add_managers_and_directors


def test_every_count_is_the_length_of_its_list_whatever_is_done(cast, inbox, make_item):
    add_managers_and_directors()
    other, draw = add_inbox("other", "https://other.invalid"), random.Random(3)
    items = [make_item() for _ in range(12)]
    people = [cast.reviewer.actor, cast.colleague.actor]

    def close(actor, pk):
        if (item := Item.objects.get(pk=pk)).status == "open" and draw.random() < 0.3:
            change_status(item, draw.choice(["decided", "superseded"]))

    changes = [
        triage.claim,
        triage.release,
        close,
        lambda actor, pk: assigning.assign(actor, pk, draw.choice(["", "reviewer-1", "admin"])),
        lambda actor, pk: assigning.assign(actor, pk, "", draw.choice(["managers", "directors"])),
        lambda actor, pk: triage.snooze(actor, pk, draw.choice([None, timedelta(hours=1)])),
        lambda _, pk: Item.objects.filter(pk=pk).update(inbox=draw.choice([inbox, other])),
        lambda *_: counters.fold(),
    ]
    seen = Counter()
    for step in range(120):
        try:
            draw.choice(changes)(draw.choice(people), draw.choice(items).pk)
        except Refused:
            continue
        if step == 100:
            groups.remove(cast.admin.actor, cast.colleague.user.review_groups.get().pk)
        for view in VIEWS if step % 4 == 0 else ():
            page_context = PageContext(
                draw.choice(people), QueueParams(draw.choice(["all", "other"]), view)
            )
            listed = (
                page_context.params.selection(page_context.inboxes, page_context.actor.name)
                .page(99)
                .ids
            )
            assert page_context.count(view) == len(listed), (step, view)
            seen[view] += len(listed)
    assert all(seen[view] for view in ("open", "mine", "unassigned", "snoozed", "closed"))


def test_recounting_mends_a_tally_and_folding_keeps_it(inbox, make_item):
    for _ in range(3):
        make_item()
    Tally.objects.update(change=5)

    counters.recount()
    counters.fold()

    assert list(Tally.objects.values_list("status", "change")) == [("open", 3)]


def test_walking_the_queue_and_sorting_a_few_give_the_same_pages(
    cast, inbox, make_item, monkeypatch
):
    draw = random.Random(1)
    for number in range(14):
        item = make_item(f"Send crate{number % 2} on? (yes/no)", graph=f"g{number % 3}")
        status, priority = draw.choice(["open", "open", "dismissed"]), draw.randrange(3)
        assigning.assign(cast.admin.actor, item.pk, draw.choice(["", "admin"]))
        Item.objects.filter(pk=item.pk).update(status=status, priority=priority)
    Item.objects.filter(priority=1).update(asked_at=item.asked_at)

    def every_page(**filters):
        found, cursor = [], ""
        while cursor is not None:
            page = listing.Selection((inbox.pk,), **filters).page(2, cursor)
            found, cursor = [*found, *page.ids], page.next_cursor
        return found

    cases = [
        ({}, {}),
        ({"words": "CRATE1 sen"}, {"title__contains": "crate1"}),
        ({"graph": "g1"}, {"thread__graph": "g1"}),
        ({"assignee": "admin"}, {"handling__assignee__username": "admin"}),
    ]
    for few in (1, 99):
        monkeypatch.setattr(listing, "FEW", few)
        for order, columns in queries._COLUMNS.items():
            for filters, plainly in cases:
                expected = Item.objects.filter(**plainly).order_by(*columns)
                assert every_page(order=order, **filters) == [each.pk for each in expected] != []
