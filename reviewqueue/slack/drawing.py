"""An item's message, as it should look now."""

from dataclasses import dataclass

from reviewqueue.audit.wording import effects_in_words
from reviewqueue.core.access import WORKER, Actor
from reviewqueue.items.headlines import below_title
from reviewqueue.lib.errors import NotFound
from reviewqueue.models import Decision, Item, SlackPost
from reviewqueue.models.decisions import VIA_SLACK, effect_outcomes
from reviewqueue.notifications import by_slack
from reviewqueue.notifications.by_slack import OPEN, open_button
from reviewqueue.notifications.news import item_url
from reviewqueue.notifications.slack_blocks import (
    LONGEST_MESSAGE,
    MOST_BLOCKS,
    Block,
    Message,
    actions,
    button,
    named_value,
    note,
    section,
    shortened,
)
from reviewqueue.policies.context import ItemContext
from reviewqueue.questions.model import Asks, Question, Tone
from reviewqueue.slack import links
from reviewqueue.slack.offers import Button, Offer

Outcome, Status = Decision.Outcome, Item.Status

ANSWER = "answer"  # The action of a button that decides, before the button's id.
CHANGED = "It has changed since this message was sent."
TOO_LARGE = "It is too large to show here in full."
WITHDRAWN = Message("Review Inbox", [section("This item is no longer shown here.")])
_STYLES = {Tone.YES: {"style": "primary"}, Tone.NO: {"style": "danger"}}
_STATUSES = {
    Status.DECIDED: "Decided. The answer is on its way to the agent.",
    Status.DELIVERED: "Decided, and delivered to the agent.",
    Status.SUPERSEDED: "Closed: the agent no longer asks this.",
    Status.DISMISSED: "Closed without an answer to the agent.",
    Status.FAILED: "It failed, and needs attention in the inbox.",
    Status.UNKNOWN: "The answer may or may not have arrived. It needs attention in the inbox.",
}


@dataclass(frozen=True)
class Drawing:
    message: Message
    version: str = ""  # Of its values, if it shows them.


def draw(post: SlackPost) -> Drawing | None:
    """None if its reader may no longer see the item."""
    context = _as_its_reader(post)
    if context is None:
        return None
    item, person = context.item, post.channel.person
    given = item.decisions.exclude(outcome=Outcome.NOT_SENT).order_by("pk")
    decisions = list(given.prefetch_related("chosen"))
    moments = [item.closed_at, *(each.created_at for each in decisions)]
    is_outdated = any(moment and moment > post.made_at for moment in moments)
    lead = item.inbox.name if is_outdated else post.lead
    head = [note(shortened(lead)), section(shortened(item.headline))]
    said = [*(map(_decided, decisions[-10:]) if person else ()), *_outcome(item, decisions)]
    if person and item.status == Status.OPEN:
        offer = Offer(context)
        said += _waiting(offer)
        if not offer.has_approved:
            reason = _why_not(post, offer)
            if not reason and (full := _in_full(post, offer, lead, said)):
                return Drawing(full, offer.approvals.version)
            said.append(f"{reason or TOO_LARGE} Open it in the inbox.")
    ending = _link(item) or [note(f"Item {item.pk} in Review Inbox")]
    return Drawing(Message(lead, [*head, *map(section, map(shortened, said)), *ending]))


def _as_its_reader(post: SlackPost) -> ItemContext | None:
    person = post.channel.person
    if person is None:
        context = ItemContext.load(WORKER, post.item_id)
        return context if context.item.inbox_id == post.channel.inbox_id else None
    link = by_slack.link_of(person)
    if not (link and link.member_id == post.recipient and person.is_active):
        return None
    try:
        context = ItemContext.load(Actor.of(person, VIA_SLACK), post.item_id)
    except NotFound:
        return None
    return context if context.may_decide else None


def _why_not(post: SlackPost, offer: Offer) -> str:
    if reason := offer.why_not():
        return reason
    if post.version not in ("", offer.approvals.version):
        return CHANGED
    if links.actor_for(post.channel.person) is None:
        return "Your single sign-on has run out, and you must sign in again to decide here."
    return TOO_LARGE if post.too_large else ""


def _in_full(post: SlackPost, offer: Offer, lead: str, said: list[str]) -> Message | None:
    """None unless all of it fits."""
    item, question = offer.context.item, offer.question
    named = sum(len(part.args) for part in question.parts) + len(question.details or {})
    if named > MOST_BLOCKS or len(repr(question.parts)) > 20 * LONGEST_MESSAGE:
        return None  # Without the work of drawing it.
    if offer.approvals.has_edit:
        editor = offer.approvals.decisions[0].actor
        said = [
            *said,
            f"{editor} has edited this. The values above include the edit, and "
            "approving approves them. The agent's description does not.",
        ]
    if offer.obstacle:
        said = [*said, offer.obstacle]
    if item.inbox.paused:
        said = [*said, "This inbox is paused. Decisions are kept, and sent when it is resumed."]
    hints = {f"{c.label}: {c.hint}": c for each in offer.buttons for c in each.choices if c.hint}
    buttons = [block for each in offer.buttons for block in _button(post, item, each)]
    message = Message(
        lead,
        [
            note(lead),
            section(item.headline),
            *_contents(question, item.headline),
            {"type": "divider"},
            *map(note, [*said, *hints]),
            *actions([*buttons, *open_button("Open in the inbox", item_url(item.pk))]),
        ],
    )
    return message if message.fits else None


def _contents(question: Question, headline: str) -> list[Block]:
    blocks, count = [], len(question.parts)
    if question.title not in (headline, question.parts[0].name):
        blocks.append(section(question.title))
    blocks += _description(below_title(question))
    for number, part in enumerate(question.parts, 1):
        if count > 1:
            blocks += [{"type": "divider"}, section(f"{number} of {count}: {part.name}")]
        elif part.name and part.name != headline:
            blocks += [note("The action"), section(part.name)]
        blocks += _description(part.description)
        blocks += [block for each in part.args.items() for block in named_value(*each)]
    if question.details:
        blocks += [{"type": "divider"}, note("Also in this question")]
        blocks += [block for each in question.details.items() for block in named_value(*each)]
    return blocks


def _description(text: str) -> list[Block]:
    return [note("The agent's description"), section(text)] if text.strip() else []


def _button(post: SlackPost, item: Item, each: Button) -> list[Block]:
    if each.opens_inbox:
        label = "Edit" if each.choices[0].asks == Asks.ARGS else each.label
        return open_button(f"{label} in the inbox", item_url(item.pk), f"{OPEN}:{each.id}")
    label = f"{each.label}…" if each.opens_dialog else each.label
    style = _STYLES.get(each.tone, {})
    return [button(label, f"{ANSWER}:{each.id}", value=post.key.hex, **style)]


def _link(item: Item) -> list[Block]:
    return actions(open_button("Open in the inbox", item_url(item.pk)))


def _decided(decision: Decision) -> str:
    where = " in Slack" if decision.via == VIA_SLACK else ""
    return f"{decision.actor}{where}: {', '.join(decision.labels)}"


def _outcome(item: Item, decisions: list[Decision]) -> list[str]:
    if item.status == Status.OPEN:
        sent = item.decisions.filter(outcome=Outcome.NOT_SENT, deliveries__isnull=False)
        return ["An earlier answer was not sent, so it is open again."] if sent.exists() else []
    said = [_STATUSES[Status(item.status)]]
    if decisions and (effects := effects_in_words(effect_outcomes(decisions[-1].effects))):
        said.append(f"What the agent did: {effects}")
    return [*said, "The agent did not do what was decided."] if item.contradicted else said


def _waiting(offer: Offer) -> list[str]:
    count = offer.count
    if not (count.current and count.needed > 1):
        return []
    group = f" It waits for {count.current.stage.group}." if count.current.stage.group else ""
    return [f"{len(count.names)} of {count.needed} approvals.{group}"]
