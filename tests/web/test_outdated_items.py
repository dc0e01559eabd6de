"""Items that were open at an upgrade, stored as the earlier release read and drew them."""

import pytest

from reviewqueue.decisions.decide import decide
from reviewqueue.items import content
from reviewqueue.policies import updating
from reviewqueue.questions.dialects import answer_words, named_answers
from reviewqueue.questions.model import Answer
from tests.rig.cast import as_after_an_upgrade, human_interrupt
from tests.rig.policies import add_policy

GERMAN = "Bestellung freigeben? (ja/nein)"
SUBMIT = {"answers": [{"choice": "submit", "value": "ja"}]}


@pytest.fixture
def earlier(monkeypatch):
    monkeypatch.setattr(named_answers, "WIDE", answer_words.STRICT)
    monkeypatch.setattr(content, "render_markdown", lambda text: "<p>C:data_old</p>")

    def upgrade(*items):
        monkeypatch.undo()
        as_after_an_upgrade(*items)

    return upgrade


def test_open_items_get_their_buttons_and_symbols(cast, make_item, earlier):
    items = make_item(GERMAN), make_item(human_interrupt(description=r"Delete C:\data\_old"))
    earlier(*items)

    updating.catch_up()

    shown = cast.reviewer.api()("GET", f"/items/{items[0].pk}").json()
    assert [each["id"] for each in shown["parts"][0]["choices"]] == ["ja", "nein", "submit"]
    page = cast.reviewer.client().get(f"/items/{items[1].pk}/").text
    assert r"Delete C:\data\_old</p>" in page


@pytest.mark.parametrize("caught_up", [False, True])
def test_submit_is_still_taken_and_an_approval_still_counts(
    caught_up, cast, inbox, make_item, earlier
):
    add_policy(inbox, approvals=2)
    item = make_item(GERMAN)
    decide(cast.reviewer.actor, item.pk, [Answer("submit", value="ja")], None)
    earlier(item)
    if caught_up:
        updating.catch_up()

    reply = cast.colleague.api()("POST", f"/items/{item.pk}/decision", SUBMIT)

    assert reply.status_code == 202, reply.text
    shown = cast.reviewer.api()("GET", f"/items/{item.pk}").json()
    assert (shown["status"], shown["resume"]) == ("decided", "ja")
