"""An email or a chat message, laid out as one."""

from reviewqueue.actions.model import TEXTS, Call, Headline, Role, View


def headline(call: Call) -> Headline:
    first, *others = to = call.texts("to")
    more = len(others) + len(call.texts("cc")) + len(call.texts("bcc"))
    kind = "Email" if "subject" in call or "mail" in call.name.lower() else "Message"
    about = "subject" if call.text("subject").strip() else "body"
    text = f"{kind} to {first}" + (f" and {more:,} more" if more else "")
    if call.text(about):
        text += f": {call.text(about)}"
    return Headline(text, ("to", about) if len(to) == 1 else ())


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
)
