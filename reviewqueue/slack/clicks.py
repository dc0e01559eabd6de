"""What a button or a dialog does. Every answer goes through `decide`."""

from dataclasses import dataclass
from uuid import UUID, uuid4

from django.conf import settings
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from reviewqueue.decisions import decide
from reviewqueue.lib.errors import Conflict, Forbidden, Invalid, Refused
from reviewqueue.models import SlackPost
from reviewqueue.notifications import slack_api
from reviewqueue.notifications.slack_blocks import (
    LONGEST_SECTION,
    Block,
    note,
    plain,
    section,
    shortened,
)
from reviewqueue.policies.context import ItemContext
from reviewqueue.slack import links
from reviewqueue.slack.links import Member
from reviewqueue.slack.offers import Button, Offer

TEXT = "text"  # Names the dialog's block and its field.
USED = (
    "That button has been used already, or its message is out of date, so this press decided "
    "nothing. The message will show where the item stands."
)


@dataclass(frozen=True)
class Click:
    member: Member
    key: UUID
    button_id: str


def press(click: Click, trigger_id: str) -> None:
    """Raises InvalidAnswer, NotSent, or a Refused that says why nothing was decided."""
    post, context, button = _checked(click)
    if not button.opens_dialog:
        _decide(post, context, button, "")
        return
    with slack_api.web() as client:
        client.views_open(trigger_id=trigger_id, view=_dialog(click, context, button))


def submit(click: Click, text: str) -> None:
    post, context, button = _checked(click)
    text = text if text.strip() else ""
    if button.needs_text and not text:
        raise Invalid("Type something first.")
    decide.resolved(context, button.answers(text))  # They can correct it while the key is unspent.
    _decide(post, context, button, text)


def _decide(post: SlackPost, context: ItemContext, button: Button, text: str) -> None:
    if not _spend(SlackPost.objects.filter(key=post.key)):
        raise Conflict(USED)
    decide.decide_on(context, button.answers(text), post.version, reason=button.reason(text))


def _checked(click: Click) -> tuple[SlackPost, ItemContext, Button]:
    user = links.user_of(click.member)
    if user is None:
        raise Forbidden(_sign_in("and link this Slack account on your account page"))
    theirs = SlackPost.objects.filter(key=click.key, channel__person=user).exclude(version="")
    try:
        actor = links.actor_for(user)
        if actor is None:
            raise Forbidden(_sign_in("again, as your single sign-on has run out"))
        post = theirs.filter(recipient=click.member.member_id).first()
        if post is None:
            raise Conflict(USED)
        context = ItemContext.load(actor, post.item_id)
        return post, context, _button(context, post.version, click.button_id)
    except Refused:
        _spend(theirs)  # Or a replay could succeed once the cause has passed.
        raise


def _button(context: ItemContext, version: str, button_id: str) -> Button:
    decide.require_answerable(context)
    offer = Offer(context)
    if version != offer.approvals.version:
        raise decide.FormChanged
    if reason := offer.why_not():
        raise Forbidden(f"{reason} Nothing was decided. Open it in the inbox.")
    for button in offer.buttons:
        if button.id == button_id and not button.opens_inbox:
            return button
    raise Conflict(offer.obstacle or USED)


def _spend(posts: QuerySet[SlackPost]) -> bool:
    """The message is then drawn again, with any buttons that it still has."""
    return bool(posts.update(key=uuid4(), due_at=timezone.now()))


def _sign_in(how: str) -> str:
    where = f" {settings.PUBLIC_URL}{reverse('account')}" if settings.PUBLIC_URL else ""
    return f"Nothing was decided. Sign in to Review Inbox {how}.{where}"


def _dialog(click: Click, context: ItemContext, button: Button) -> Block:
    label = "Reason, for the record" if button.reason(TEXT) else "Your message to the agent"
    field = {"type": "plain_text_input", "action_id": TEXT, "multiline": True}
    hints = dict.fromkeys(each.hint for each in button.choices if each.hint)
    return {
        "type": "modal",
        "callback_id": click.button_id,
        "private_metadata": click.key.hex,
        "title": plain("Review Inbox"),
        "submit": plain("Send"),
        "close": plain("Cancel"),
        "blocks": [
            section(shortened(context.item.headline)),
            section(shortened(f"Your answer: {button.label}")),
            *(note(shortened(hint)) for hint in hints),
            {
                "type": "input",
                "block_id": TEXT,
                "label": plain(label),
                "optional": not button.needs_text,
                "element": field | {"max_length": LONGEST_SECTION},
            },
        ],
    }
