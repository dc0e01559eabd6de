"""What a deployment says when it fails can quote a customer."""

import pytest
from django.utils import timezone

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.decide import decide
from reviewqueue.models import Hint, Inbox, Item, Sync
from reviewqueue.privacy import erasure
from reviewqueue.questions.model import Answer
from tests.cli.conftest import cli  # noqa: F401
from tests.privacy.planted import EMAIL, leaks, mask
from tests.rig.cast import change_status

CAUSE = f"No customer {EMAIL}, nor {EMAIL[:12]}…"


def sync_fails(item):
    Sync.objects.update(failure=CAUSE, failing_since=timezone.now())


def read_fails(item):
    now = timezone.now()
    Hint.objects.create(
        inbox=item.inbox, thread_key=item.thread.key, failure=CAUSE, failing_since=now
    )


def callback_fails(item):
    Inbox.objects.update(callback_url="https://agents.invalid/answers")
    decide(OPERATOR, item.pk, [Answer("accept")], None).deliveries.update(attempts=3, cause=CAUSE)


@pytest.mark.parametrize("fail", [sync_fails, read_fails, callback_fails])
def test_the_cause_of_a_trouble_is_masked_wherever_it_is_shown(fail, cli, cast, inbox, make_item):  # noqa: F811
    mask(inbox)
    fail(make_item())
    client = cast.admin.client()

    shown = [client.get(path).text for path in ("/?inbox=all", "/inboxes/")]
    shown.append(str(cast.admin.api()("GET", "/inboxes").json()))
    shown.append(str(cli.json("inbox", "list")))
    shown.append(cli.run("list") + cli.err)

    assert [("No customer ⟦email⟧" in text, leaks(text)) for text in shown] == [(True, [])] * 5


@pytest.mark.parametrize(("fail", "model"), [(sync_fails, Sync), (read_fails, Hint)])
def test_erasing_an_item_erases_the_cause_and_keeps_the_trouble(fail, model, make_item):
    change_status(item := make_item(), Item.Status.SUPERSEDED)
    fail(item)

    erasure.erase(OPERATOR, item.pk)

    assert model.objects.get().failure == "The cause has been erased."
