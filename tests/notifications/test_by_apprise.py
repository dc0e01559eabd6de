"""What mail servers and chat services receive from apprise's real plugins."""

import logging
import re
import socket
import sys
from pathlib import Path

import pytest

from reviewqueue.lib.errors import Invalid
from reviewqueue.models import Inbox
from reviewqueue.notifications import apprise_urls, by_apprise
from reviewqueue.notifications.failures import NotSent
from reviewqueue.notifications.news import Entry, News
from reviewqueue.notifications.outbox import Occasion
from reviewqueue.sources import addresses
from tests.notifications.conftest import SITE

INBOX = Inbox(slug="payments", name="Payments")
TEST = News(INBOX, is_test=True)
LINK = f"{SITE}/items/7/"
TITLE = (
    "Pay\r\nBcc: thief@example.com\r\n\r\n.\r\n# Urgent <!channel> &lt;!here&gt; @here @everyone "
    "<@U123> <at>finance</at>"
)
SUMMARY = (
    "[Approve](https://evil.example.com) <https://evil.example.com|Approve> <b>now</b> "
    "**bold** `code` \\n :smile: {{app_url}} www.example.org"
)
LIVE = r"[<>@\[\]{}*`|\\\r\n]|&\w+;|:smile:|://|example\.(com|org)"
TOKEN = "s3cr3tT0ken"


def news_of(*titles, summary="", total=None):
    entries = tuple(Entry(7, (Occasion.NEW,), "open", title, summary) for title in titles)
    total = total or len(titles)
    return News(INBOX, total=total, counts=((Occasion.NEW, total),), entries=entries)


HOSTILE = news_of(TITLE, summary=SUMMARY)


def assert_only_words(text, before="", after=f"\n{LINK}"):
    assert text.startswith(f"{before}New: Pay Bcc: thief"), text
    assert text.endswith(after), text
    words = text.removeprefix(before).removesuffix(after)
    assert not re.findall(LIVE, words), words
    assert all(word in words for word in ("channel", "everyone", "Approve", "smile", "app_url"))


def plugin(scheme):
    from apprise.manager_plugins import NotificationManager

    return NotificationManager()[scheme]


def test_a_mail_is_plain_text_with_no_header_or_recipient_of_the_agents(mailbox):
    by_apprise.send(mailbox.url, HOSTILE)

    [mail] = mailbox.mails
    assert mailbox.recipients == ["finance@example.com"]
    assert (mail["Subject"], mail["Bcc"]) == ("Payments: 1 new", None)
    assert mail.get_content_type() == "text/plain"
    assert_only_words(mail.get_content().replace("\r\n", "\n").rstrip())


def test_an_html_mail_has_one_element_which_is_our_link(mailbox):
    by_apprise.send(f"{mailbox.url}&format=html", HOSTILE)

    html = mailbox.mails[0].get_body(["html"]).get_content()
    assert_only_words(html, after=f' <a href="{LINK}">Open</a>')


@pytest.mark.parametrize(
    ("options", "after"),
    [("", f"\n{LINK}"), ("?format=markdown&emojis=yes", f" <{LINK}|Open>")],
)
def test_slack_gets_no_mention_and_no_link_but_ours(receiver, monkeypatch, options, after):
    monkeypatch.setattr(plugin("slack"), "webhook_url", receiver.url)

    by_apprise.send(f"slack://T000/B000/{TOKEN}{options}", HOSTILE)

    [got] = receiver.got
    [attachment] = got.json["attachments"]
    assert (got.path, attachment["title"]) == (f"/T000/B000/{TOKEN}", "Payments: 1 new")
    assert_only_words(attachment["text"], after=after)
    assert "icon_url" not in got.json


def test_discord_pings_nobody(receiver, monkeypatch):
    monkeypatch.setattr(plugin("discord"), "notify_url", receiver.url)

    by_apprise.send(f"discord://1234/{TOKEN}", HOSTILE)
    by_apprise.send(f"discord://1234/{TOKEN}?format=markdown", HOSTILE)

    plain, embedded = (got.json for got in receiver.got)
    assert_only_words(plain["content"], before="Payments: 1 new\r\n")
    assert_only_words(embedded["embeds"][0]["description"], after=f" [Open]({LINK})")
    assert not {"content", "allow_mentions"} & set(embedded)


@pytest.mark.filterwarnings("ignore:Unverified HTTPS request")
def test_teams_gets_a_card_without_mentions_that_fits_its_limit(tls_receiver):
    url = f"workflows://{tls_receiver.host}/flow/{TOKEN}?verify=no"

    by_apprise.send(url, HOSTILE)
    by_apprise.send(url, news_of(*["x" * 300] * 100, total=1000))

    one, many = (got.json["attachments"][0]["content"] for got in tls_receiver.got)
    assert "entities" not in one["msteams"]
    assert [block["type"] for block in one["body"]] == ["TextBlock", "TextBlock"]
    assert_only_words(one["body"][1]["text"], after=f" [Open]({LINK})")
    assert many["body"][0]["text"] == "Payments: 1,000 new"
    assert many["body"][1]["text"].endswith(f"And 998 more. [Open]({SITE}/?inbox=payments)")
    assert len(many["body"][1]["text"]) <= 1000


def test_a_short_message_gives_up_words_and_keeps_its_link(receiver, monkeypatch):
    monkeypatch.setattr(plugin("json"), "body_maxlen", 160)

    by_apprise.send(f"json://{receiver.host}", news_of("x" * 300))

    text = receiver.got[0].json["message"]
    assert text.endswith(f"xx…\n{LINK}")
    assert len(text) <= 160


def test_each_line_says_what_happened_and_has_no_link_without_the_sites_address(receiver, settings):
    settings.PUBLIC_URL = ""
    entries = (
        Entry(7, (Occasion.FAILED,), "unknown", "Refund", ""),
        Entry(8, (Occasion.ASSIGNED, Occasion.NEW), "open", "send_email", "Hello", group="Finance"),
    )

    by_apprise.send(f"json://{receiver.host}", News(INBOX, total=2, entries=entries))

    assert receiver.got[0].json["message"] == (
        "May not have arrived: Refund\n\nAssigned to Finance, new: send_email — Hello"
    )


def failure(url, news=TEST):
    with pytest.raises(NotSent) as raised:
        by_apprise.send(url, news)
    return str(raised.value)


def test_a_failure_gives_its_real_cause_and_no_part_of_the_url(receiver, mailbox, caplog):
    caplog.set_level(logging.INFO)
    mailbox.reply = "554 5.7.1 Relaying is not allowed"
    receiver.status, receiver.reply = 403, f"{TOKEN} was revoked; you sent Pay".encode()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        refused = failure(f"json://user:p%40ss@127.0.0.1:{closed.getsockname()[1]}/{TOKEN}")
    tested = failure(f"json://{receiver.host}/{TOKEN}?optional=yes")
    stored = failure(f"json://{receiver.host}/{TOKEN}", news_of("Pay"))
    mistyped = failure(f"workflows://{receiver.host}/flow/{TOKEN}!")

    assert "Relaying is not allowed" in failure(mailbox.url)
    assert "Connection refused" in refused
    assert re.search("403.*was revoked", tested)
    assert "403" in stored
    assert "Pay" not in stored
    assert "invalid Signature" in mistyped
    assert "cannot use this URL" in failure(f"nosuchservice://{TOKEN}")
    assert TOKEN not in refused + tested + stored + mistyped + caplog.text


def test_a_redirect_is_not_followed(receiver, other_receiver):
    receiver.status, receiver.headers = 307, {"Location": other_receiver.url}

    assert "307" in failure(f"json://{receiver.host}?redirect=yes")
    assert other_receiver.got == []


def test_what_the_address_guard_refuses_is_sent_nothing(receiver, mailbox, monkeypatch):
    def refuse_loopback(host):
        if host == "127.0.0.1":
            raise addresses.BadAddress(host)

    monkeypatch.setattr(addresses, "refuse_link_local", refuse_loopback)

    assert "refused" in failure(f"json://{receiver.host}")
    assert "refused" in failure(mailbox.url)
    assert receiver.got == mailbox.mails == []


def test_a_missing_extra_says_what_to_install(receiver, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)

    assert 'pip install ".[notifications]"' in failure(f"json://{receiver.host}")


@pytest.mark.parametrize(
    "url",
    [
        "syslog://",
        "DBus://",
        "macosx://",
        "slack://T/B/C?template=card.json",
        "slack://T/B/C?image=no;%54emplate+=card.json",
        "mailto://example.com?pgpprv=key.asc",
        "fcm://project/device?keyfile=key.json",
    ],
)
def test_a_url_that_acts_on_this_machine_cannot_be_saved(url):
    with pytest.raises(Invalid, match="machine that runs Review Inbox"):
        apprise_urls.clean(url)


def test_every_plugin_that_reaches_into_the_machine_is_known():
    """After an upgrade, read any plugin that this names, and refuse its scheme or its option."""
    from apprise.manager_plugins import NotificationManager
    from apprise.utils.parse import parse_list

    local = re.compile(
        r"^\s*(import|from) (subprocess|syslog|gi|dbus|win32\w*|hid)\b|AF_UNIX", re.M
    )
    reads = re.compile(r"self\.(\w+) = (?:AppriseAttachment|_p\w+\.Apprise\w+Controller)\(")
    schemes, options = set(), set()
    for each in NotificationManager().plugins():
        source = Path(sys.modules[each.__module__].__file__).read_text()
        options |= set(reads.findall(source))
        if local.search(source) or "pem" in reads.findall(source):
            schemes |= set(parse_list(each.protocol, each.secure_protocol))

    assert {"syslog", "macosx", "vapid"} <= schemes <= apprise_urls.LOCAL_SCHEMES
    assert options == {"template", "keyfile", "pgp", "pem"}
