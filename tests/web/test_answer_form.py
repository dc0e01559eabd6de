"""What a post of the item's form does, and above all what it must not do."""

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions
from reviewqueue.models import Decision, Delivery
from tests.fields.pages import Page
from tests.rig.cast import human_interrupt

ACCEPT, EDIT, RESPOND, IGNORE = "0123"


@pytest.fixture
def post(cast):
    client = cast.reviewer.client()

    def send(item, **fields):
        data = {"version": item.version} | {k.replace("_", "-"): v for k, v in fields.items()}
        return client.post(f"/items/{item.pk}/answer/", data)

    return send


def fields_of(response):
    part = response.context["pane"].form.single
    return Page(part.fields.html).submit() | {"p0-drawn": part.drawn_position}


def resume():
    return Decision.objects.get().content.read()["resume"]


@pytest.mark.parametrize(
    ("allow", "labels"),
    [
        ("accept", ["Accept"]),
        ("respond ignore", ["Send response", "Ignore"]),
        ("accept edit respond ignore", ["Accept", "Edit", "Respond", "Ignore"]),
    ],
)
def test_only_the_allowed_controls_are_shown(allow, labels, make_item, cast):
    item = make_item(human_interrupt(allow=allow))

    response = cast.reviewer.client().get(f"/items/{item.pk}/")

    assert [button.label for button in response.context["pane"].form.buttons()] == labels


def test_a_choice_that_is_not_offered_is_refused(make_item, post):
    assert post(make_item(human_interrupt(allow="accept")), send="1").status_code == 422
    assert not Decision.objects.exists()


@pytest.mark.parametrize("other", [ACCEPT, IGNORE])
def test_no_other_button_drops_or_sends_an_edit(other, make_item, post):
    item = make_item()
    drawn = fields_of(post(item, pick=EDIT))
    edited = {name: "9000" if value == "5" else value for name, value in drawn.items()}

    response = post(item, **edited | {"send": other})

    assert response.status_code == 422
    assert "9000" in fields_of(response).values()
    assert not Decision.objects.exists()


@pytest.mark.parametrize("text", ["", " \r\n "])
def test_an_empty_reply_is_an_error(text, make_item, post):
    response = post(make_item(), p0_drawn=RESPOND, p0_text=text, send=RESPOND)

    assert response.status_code == 422
    assert response.context["pane"].form.single.text_errors
    assert not Decision.objects.exists()


def test_an_edit_that_changes_nothing_is_not_sent_as_one(make_item, post):
    item = make_item(human_interrupt(args={"body": "a\r\nb\n", "n": 1.0}))

    response = post(item, **fields_of(post(item, pick=EDIT)) | {"send": EDIT})

    assert response.status_code == 422
    assert not Decision.objects.exists()


def test_approve_all_does_not_override_a_refusal(make_item, post):
    item = make_item(human_interrupt("a") + human_interrupt("b"))

    assert post(item, p1_choice=IGNORE, send="all").status_code == 422
    assert post(item, p1_choice=ACCEPT, send="all").status_code == 303
    assert [answer["type"] for answer in resume()] == ["accept", "accept"]


def test_a_form_that_has_since_changed_is_refused(make_item, inbox, post):
    item = make_item()
    actions.change(OPERATOR, inbox, actions.Settings(send_strings=True))

    response = post(item, p0_drawn=RESPOND, p0_text="Some words", send=RESPOND)

    assert response.status_code == 409
    assert b"Some words" in response.content
    assert not Decision.objects.exists()


def test_a_browser_decision_is_held_and_an_api_one_is_not(make_item, post, cast):
    in_browser, by_api = make_item(), make_item()
    post(in_browser, send=ACCEPT)
    cast.reviewer.api()("POST", f"/items/{by_api.pk}/decision", {"answers": [{"choice": "accept"}]})

    holds = [each.not_before - each.decision.created_at for each in Delivery.objects.order_by("pk")]

    assert [int(hold.total_seconds()) for hold in holds] == [3, 0]


def test_undo_takes_back_only_ones_own_unsent_decision(make_item, post, cast):
    sent, held = make_item(), make_item()
    post(sent, send=ACCEPT)
    Delivery.objects.update(state="sending")
    post(held, send=ACCEPT)
    ids = list(Decision.objects.values_list("pk", flat=True))

    assert cast.colleague.client().post("/undo/", {"decision": ids}).status_code == 409
    assert cast.reviewer.client().post("/undo/").status_code == 303
    assert b"too late" in cast.reviewer.client().post("/undo/").content
    states = dict(Delivery.objects.values_list("item_id", "state"))
    assert states == {sent.pk: "sending", held.pk: "not_sent"}


def test_a_forms_defaults_are_not_sent_before_they_are_drawn(make_item, post):
    schema = {"properties": {"amount": {"type": "integer", "default": 900}}}
    requests = [{"key": key, "mode": "form", "requested_schema": schema} for key in "ab"]
    item = make_item({"type": "mcp_elicitation", "requests": requests})
    chosen = {"p0_choice": "0", "p1_drawn": "1", "p1_choice": "1", "send": "chosen"}

    response = post(item, p0_drawn="1", **chosen)

    assert response.status_code == 422
    assert b'value="900"' in response.content
    post(item, p0_drawn="0", **chosen)
    assert resume()["responses"]["a"] == {"action": "accept", "content": {"amount": 900}}
