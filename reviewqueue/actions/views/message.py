"""An email or a chat message, laid out as one."""

from reviewqueue.actions.folds import Folds
from reviewqueue.actions.hosts import addresses_in, is_plain, look_alike_notes
from reviewqueue.actions.model import TEXTS, Call, Drawing, Headline, Role, View
from reviewqueue.display import render_line, render_text

_PEOPLE = {"sender": "From", "to": "To", "cc": "Cc", "bcc": "Bcc"}


def _kind(call: Call) -> str:
    return "Email" if "subject" in call or "mail" in call.name.lower() else "Message"


def accepts(call: Call) -> bool:
    """The recipients must not look complete while some are left among the other arguments."""
    return not any(call.args.get(role) for role in ("cc", "bcc") if role not in call.keys.values())


def headline(call: Call) -> Headline:
    first, *others = to = call.texts("to")
    more = sum(bool(name.strip()) for name in (*others, *call.texts("cc"), *call.texts("bcc")))
    about = "subject" if call.text("subject").strip() else "body"
    text = f"{_kind(call)} to {first}" + (f" and {more:,} more" if more else "")
    if call.text(about):
        text += f": {call.text(about)}"
    needs_no_note = all(map(is_plain, addresses_in(first)))
    return Headline(text, ("to", about) if len(to) == 1 and needs_no_note else ())


def _or_empty(text: str, html: str) -> str:
    return html if text else '<small class="json-hint">empty text</small>'


def draw(call: Call, folds: Folds) -> Drawing:
    rows, addresses = "", []
    for role, label in _PEOPLE.items():
        if names := call.texts(role):
            addresses += [address for name in names for address in addresses_in(name)]
            shown = " ".join(
                f'<span class="message-person">{_or_empty(name, render_line(name))}</span>'
                for name in names
            )
            rows += f"<dt>{label}</dt><dd>{shown}</dd>"
    if "subject" in call:
        subject = _or_empty(call.text("subject"), render_line(call.text("subject")))
        rows += f'<dt>Subject</dt><dd class="message-subject">{subject}</dd>'
    text = _or_empty(call.text("body"), render_text(call.text("body")))
    body = f'<dl class="message-head">{rows}</dl><div class="message-body">{text}</div>'
    return Drawing(_kind(call), body, look_alike_notes(addresses))


VIEW = View(
    id="message",
    label="Email or message",
    names=(
        "write_email",
        "send_email",
        "send_mail",
        "send_gmail_message",
        "send_message",
        "send_sms",
        "slack_post_message",
    ),
    roles=(
        Role("sender", "From", ("from", "sender"), required=False),
        Role("to", "To", ("to", "recipient", "recipients", "channel", "channel_id"), TEXTS),
        Role("cc", "Cc", ("cc",), TEXTS, required=False),
        Role("bcc", "Bcc", ("bcc",), TEXTS, required=False),
        Role("subject", "Subject", ("subject",), required=False),
        Role("body", "Body", ("content", "body", "message", "text")),
    ),
    headline=headline,
    draw=draw,
    is_code=False,
    accepts=accepts,
)
