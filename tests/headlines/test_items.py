"""Headlines as they are stored, shown, masked and kept in step with edits."""

import pytest

from reviewqueue.actions.headlines import STOCK_DESCRIPTION
from reviewqueue.items import remasking
from reviewqueue.models import Decision, Item
from reviewqueue.notifications import wording
from reviewqueue.notifications.news import Entry, News
from reviewqueue.notifications.outbox import Occasion
from reviewqueue.policies import updating
from tests.headlines.calls import calls, fresh
from tests.policies.answering import answer, edit, shown
from tests.privacy.planted import EMAIL, leaks, mask
from tests.rig.cast import as_after_an_upgrade, change_status, settle
from tests.rig.policies import add_policy

LETTER = calls(("write_email", {"to": EMAIL, "subject": "Late pallets", "content": "Where?"}))
HEADLINE = f"Email to {EMAIL}: Late pallets"
PAYMENT = calls(("pay", {"amount": 9000, "to": "Acme"}))
ASKED, EDITED = "pay: amount 9000 · to Acme", "pay: amount 8500 · to Acme"
APPROVE, REJECT = {"choice": "approve"}, {"choice": "reject"}


def page(cast, path):
    return cast.reviewer.client().get(path).text


def test_the_api_adds_the_headline_and_keeps_the_title_and_description(cast, make_item):
    said = shown(cast.reviewer, make_item(LETTER))

    assert (said["headline"], said["title"]) == (HEADLINE, "write_email")
    assert said["parts"][0]["description"] == STOCK_DESCRIPTION


def test_each_page_that_names_an_item_uses_its_headline(cast, make_item):
    item = make_item(LETTER)
    paths = ["/", f"/items/{item.pk}/", f"/bulk/?verdict=approve&item={item.pk}"]
    pages = [page(cast, path) for path in paths]
    form = {"version": item.version, "send": "0"}
    client = cast.reviewer.client()
    pages += [client.get(client.post(f"/items/{item.pk}/answer/", form)["Location"]).text]
    pages += [page(cast, "/history/"), page(cast, f"/items/{item.pk}/story/")]
    pages += [b"".join(cast.auditor.client().get("/history/export/?format=csv")).decode()]

    assert [HEADLINE in each for each in pages] == [True] * 7
    assert f"Approve: {HEADLINE}" in pages[3]
    assert [STOCK_DESCRIPTION in each for each in pages] == [False] * 7


def test_a_description_that_only_starts_with_the_stock_text_stays(cast, make_item):
    own = f"{STOCK_DESCRIPTION} from finance"
    item = make_item(calls(("pay", {"amount": 5}), description=own))

    assert page(cast, f"/items/{item.pk}/").count(own) == 2  # Its row, and the pane.


def test_a_notification_says_the_headline_no_value_twice_and_no_secret(inbox, make_item):
    item = make_item(calls(("pay", {"amount": 9000, "to": "Acme", "api_key": "sk-1"})))
    entry = Entry.of(item, (Occasion.NEW,), "", None)
    news = News(inbox, total=1, entries=(entry,))

    assert wording.body(news, wording.MARKUPS["text"], 500).splitlines()[0] == f"New: {ASKED}"


def test_search_finds_a_word_that_only_the_headline_has(cast, make_item):
    make_item(calls(("execute", {"command": "shred ledger.db"})))

    assert "shred ledger.db" in page(cast, "/?q=run")


def test_a_headline_is_masked(inbox, make_item):
    mask(inbox)

    assert make_item(LETTER).headline == "Email to ⟦email·1⟧: Late pallets"


def test_no_headline_shows_while_its_item_waits_to_be_masked(cast, inbox, make_item, monkeypatch):
    item = make_item(LETTER)
    answer(cast.reviewer, item, edit(subject="Later"))
    as_after_an_upgrade(item)
    with monkeypatch.context() as patch:
        patch.setattr(remasking, "remask", lambda item_id: None)
        mask(inbox)
        updating.catch_up()
        assert fresh(item).headline == Item.BEING_MASKED
        assert not leaks(page(cast, "/?view=all") + page(cast, "/history/"))

    remasking.note_missed()
    updating.catch_up()

    assert fresh(item).headline == "Email to ⟦email·1⟧: Later"


def test_erasing_takes_every_headline(cast, make_item):
    item = make_item(PAYMENT)
    answer(cast.reviewer, item, edit(amount=8500))
    settle(item.deliveries.get(), "delivered")

    assert cast.admin.api()("POST", f"/items/{item.pk}/erase", {}).status_code == 200

    assert fresh(item).headline == "Erased"
    assert "Acme" not in page(cast, "/history/")


def test_an_item_of_an_earlier_release_gets_its_headline_and_keeps_its_approval(
    cast, inbox, make_item
):
    add_policy(inbox, approvals=2)
    item = make_item(PAYMENT)
    answer(cast.reviewer, item, edit(amount=8500))
    before = shown(cast.colleague, item)
    Item.objects.update(asked_headline="", edited_headline="", summary=STOCK_DESCRIPTION)
    Decision.objects.update(headline="")
    as_after_an_upgrade(item)
    assert fresh(item).headline == "pay"

    updating.catch_up()

    assert shown(cast.colleague, item) == before
    assert (fresh(item).asked_headline, fresh(item).summary) == (ASKED, "9000 · Acme")


@pytest.fixture
def edited(cast, inbox, make_item):
    """Its edit waits for a second approval."""
    add_policy(inbox, approvals=2)
    item = make_item(PAYMENT)
    answer(cast.reviewer, item, edit(amount=8500))
    return item


def test_a_row_shows_an_edit_that_waits_and_none_of_the_old_values(cast, edited):
    queue = page(cast, "/")

    assert EDITED in queue
    assert ">Edited<" in queue
    assert "9000" not in queue


def test_an_edit_that_was_sent_stays_in_the_headline_and_in_history(cast, edited):
    answer(cast.colleague, edited, APPROVE)
    settle(edited.deliveries.get(), "delivered")

    assert fresh(edited).headline == EDITED
    assert page(cast, "/history/").count(EDITED) == 2


def test_an_edit_that_is_taken_back_leaves_the_headline(cast, edited):
    cast.reviewer.api()("DELETE", f"/items/{edited.pk}/decision")

    assert fresh(edited).headline == ASKED


def test_an_edit_that_was_never_sent_leaves_the_headline_of_a_closed_item(edited):
    change_status(fresh(edited), Item.Status.SUPERSEDED)

    assert fresh(edited).headline == ASKED


def test_an_edit_leaves_with_a_refusal_and_comes_back_when_that_is_undone(cast, edited):
    answer(cast.colleague, edited, REJECT)
    assert fresh(edited).headline == ASKED

    cast.colleague.api()("DELETE", f"/items/{edited.pk}/decision")

    assert fresh(edited).headline == EDITED


def test_an_agents_own_title_is_not_passed_off_as_the_edit(cast, make_item):
    payload = {"type": "approval", "question": "Pay 9?", "draft": "9", "actions": ["edit"]}
    item = make_item(payload)

    answer(cast.reviewer, item, edit(draft="8"))

    assert (fresh(item).headline, fresh(item).current_summary) == (
        "Edited from: Pay 9?",
        "draft: 8",
    )
