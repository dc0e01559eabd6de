"""Who an answer runs as. tests/servers/test_identity.py has a server with auth of its own."""

import pytest
from django.urls import reverse

from reviewqueue.core.locks import lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.sources.base import PendingInterrupt, Snapshot
from reviewqueue.sync import mirror
from tests.privacy.planted import EMAIL, mask
from tests.threads.pages import words


@write_transaction()
def read(item, **identities):
    pending = PendingInterrupt(item.fingerprint, item.content.asked(), item.interrupt_id, "ask")
    snapshot = Snapshot(item.thread.key, (), busy=False, pending=(pending,), **identities)
    mirror.apply(lock_thread(item.thread_id), snapshot)


@pytest.mark.parametrize(("resumed_as", "told"), [("inbox", True), ("ana", False), ("", False)])
def test_one_thread_s_resume_tells_the_inbox_and_its_other_items(
    cast, inbox, make_item, resumed_as, told
):
    read(make_item(), started_as="ana", resumed_as=resumed_as)
    read(waiting := make_item(), started_as="ana")
    client = cast.admin.client()

    on_item = words(client.get(f"/items/{waiting.pk}/"))
    on_inbox = words(client.get(reverse("edit_inbox", args=[inbox.slug])))

    assert (f"it goes on as {resumed_as}" in on_item) == told
    assert on_inbox.count(f"Answers from this inbox run as {resumed_as}") == told


def test_the_starter_s_identity_is_masked(cast, inbox, make_item):
    mask(inbox)
    read(item := make_item(), started_as=EMAIL, resumed_as="inbox")
    assert "started as ⟦email⟧" in words(cast.reviewer.client().get(f"/items/{item.pk}/"))
