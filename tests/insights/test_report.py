"""The report for a period, over three days of real changes and decisions."""

import html
import re
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from inbox.accounts import users
from reviewqueue import audit
from reviewqueue.core.access import OPERATOR, WORKER, Role
from reviewqueue.core.locks import lock_thread
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions import timers
from reviewqueue.delivery.effects import recording
from reviewqueue.inboxes import actions as inbox_actions
from reviewqueue.inboxes import members
from reviewqueue.insights.report import document, scope
from reviewqueue.lib.errors import Forbidden
from reviewqueue.models import AuditEvent, Item
from reviewqueue.policies import actions as policy_actions
from reviewqueue.policies import groups
from reviewqueue.privacy import erasure, revealing
from reviewqueue.privacy.settings import mask_everything
from tests.cli.conftest import cli  # noqa: F401
from tests.policies.answering import ACCEPT, IGNORE, answer, edit
from tests.rig.cast import add_inbox, human_interrupt, settle
from tests.rig.policies import add_policy, wait

HOSTILE = "<img src=x onerror=alert(1)>\u202e"


def tables(page):
    """By the heading above each, less times and event numbers."""
    found = {}
    for title, body in re.findall(r"<h[23]>([^<]*)</h[23]>(.*?)(?=<h[23]>|\Z)", page, re.S):
        rows = [re.findall("<td[^>]*>([^<]*)</td>", row) for row in body.split("<tr>")[2:]]
        found[title] = [
            " | ".join(html.unescape(c) for c in row if not re.fullmatch(r"#\d+|.{10} ..:..", c))
            for row in rows
        ]
    return found


def delivered(person, item, given):
    assert answer(person, item, given).status_code == 202
    settle(item.deliveries.get(), "delivered")
    return item


@pytest.fixture
def days(cast, inbox, make_item, monkeypatch):
    """Set-up today, the period two days on, and more two days after that. Gives the middle day."""
    monkeypatch.setattr(scope, "BATCH", 2)
    monkeypatch.setattr(document, "BATCH", 2)
    start, a, b = timezone.now(), cast.reviewer, cast.colleague
    group = groups.add(OPERATOR, "managers", ["reviewer-1", "outsider"])
    when = "args.to.contains('ops@example.com')"
    add_policy(inbox, "Wires", actions=["wire"], when=when, stages=[{"group": "managers"}])
    add_policy(inbox, "Soon", actions=["late"], deadline={"after": "1h"})
    mask_everything(OPERATOR, inbox)
    cargo = add_inbox("cargo", "https://cargo.invalid")
    members.add(OPERATOR, cargo, "outsider")
    delivered(a, make_item(human_interrupt("before")), ACCEPT)

    with patch.object(timezone, "now", lambda: start + timedelta(days=2)):
        groups.set_member(cast.admin.actor, group.pk, "reviewer-2", True)
        approve = {"verdict": "approve", "spot_check": 1}
        tags = add_policy(inbox, "Tags", actions=["tag"], automatic=approve)
        for given in (ACCEPT, ACCEPT, edit(amount=6)):
            delivered(a, make_item(human_interrupt("tag")), given)
        make_item(human_interrupt("tag"))
        refusing = {"name": "Tags", "actions": ["tag"], "automatic": {"verdict": "refuse"}}
        policy_actions.save(OPERATOR, inbox, refusing, tags)
        make_item(human_interrupt("tag"))
        timers.fire_due()
        policy_actions.remove(OPERATOR, inbox, tags.pk)
        revealing.reveal(b.actor, make_item(human_interrupt("late")).pk)
        wait(hours=2)
        refused = delivered(b, make_item(human_interrupt(HOSTILE)), IGNORE)
        ran = recording.PartEffect(recording.Outcome.RAN, True, "", "It mailed ops@example.com.")
        with write_transaction():
            lock_thread(refused.thread_id)
            recording.record(WORKER, refused.deliveries.get(), [ran])
        erasure.erase(cast.admin.actor, delivered(b, make_item(human_interrupt("x")), ACCEPT).pk)
        old = delivered(b, make_item(human_interrupt("y")), IGNORE)
        with write_transaction():
            lock_thread(old.thread_id)
            erasure.clear(WORKER, old.thread, [Item.objects.get(pk=old.pk)], "retention")
        delivered(cast.outsider, make_item(human_interrupt("zebra"), inbox=cargo), ACCEPT)
        users.change(OPERATOR, cast.outsider.user, active=False)
        members.remove(OPERATOR, inbox, "reviewer-1")

    monkeypatch.setattr(timezone, "now", lambda: start + timedelta(days=4))
    delivered(b, make_item(human_interrupt("after")), ACCEPT)
    users.change(OPERATOR, b.user, role=Role.ADMIN)
    inbox_actions.remove(OPERATOR, cargo)
    return (start + timedelta(days=2)).date()


def test_it_tells_of_one_inbox_in_one_period_and_its_checkpoint_verifies(days, cli, tmp_path):  # noqa: F811
    page = cli.run("audit", "report", "--inbox", "payments", "--since", days, "--until", days)

    found = tables(page)
    ids = dict(Item.objects.values_list("title", "pk"))
    policies = [
        "Payments | Policy “Wires” (version 1) | For wire, when to contains “⟦email⟧”: "
        "needs approvals in order, 1 from managers.",
        "Payments | Policy “Soon” (version 1) | For late: due in 1 hour.",
    ]
    assert found["At the start"] == [
        "Every inbox | Admins | admin",
        "Payments | Reviewers | reviewer-1, reviewer-2",
        *policies,
        "Payments | Group “managers” | reviewer-1",
    ]
    assert [row.partition(" For ")[0] for row in found["Changes"]] == [
        "admin | reviewer-2 joined the group “managers”.",
        "(command line) | The policy “Tags” (version 1) of “Payments” was saved.",
        "(command line) | The policy “Tags” (version 2) of “Payments” was saved.",
        "(command line) | The policy “Tags” of “Payments” was removed.",
        "(command line) | reviewer-1 stopped being a reviewer of “Payments”.",
    ]
    assert found["At the end"] == [
        "Every inbox | Admins | admin",
        "Payments | Reviewers | reviewer-2",
        *policies,
        "Payments | Group “managers” | reviewer-2",
    ]
    assert found["By action"] == [
        "tag | Payments | 3 | 2 | 1 | 0 | 0",
        "(erased) | Payments | 2 | 1 | 0 | 1 | 0",
        "<img src=x onerror=alert(1)>⟨U+202E⟩ | Payments | 1 | 0 | 0 | 1 | 0",
    ]
    assert found["By person"] == [
        "reviewer-1 | 3 | 2 | 1 | 0 | 0",
        "reviewer-2 | 3 | 1 | 0 | 2 | 0",
    ]
    assert found["By policy"] == ["Tags, version 2 | Payments | tag | 1 | 0 | 0 | 1 | 0"]
    assert found["Spot checks"] == ["Tags, version 1 | Payments | 4 | 3 | 2 | 86.5%"]
    assert found["Missed deadlines"] == [f"Payments | {ids['late']}: late | Soon | Open"]
    [contradicted] = found["Contradicted effects"]
    assert contradicted.endswith("| It mailed ⟦email⟧.")
    assert found["Reveals"] == [f"Payments | {ids['late']}: late | reviewer-2"]
    assert [row.split(" | ")[2] for row in found["Erasures on request"]] == ["admin"]
    assert found["Erasures at the end of a retention period"] == ["Payments | 1"]
    assert not re.search(r"zebra|cargo|outsider|ops@|<(img|script|link|a)\b|url\(|\u202e", page)
    assert """content="default-src 'none';""" in page  # A saved file has no headers.

    event = AuditEvent.objects.latest("pk")
    asked = {"inbox": "payments", "since": str(days), "until": str(days)}
    assert (event.kind, event.facts()) == ("audit.exported", {"format": "report", "filter": asked})
    [command] = re.findall("<code>review-inbox (audit verify [^<]*)", page)
    (file := tmp_path / "record.jsonl").write_text(cli.run("audit", "export"))
    checked = cli.run(*(file if each == file.name else each for each in command.split()))
    assert f"nothing up to event {event.pk} was removed" in checked


def test_the_download_covers_the_whole_record_for_those_who_may_read_it(cast, days):
    with write_transaction():
        audit.record("user.access_ended", WORKER, user="reviewer-2")
    auditor = cast.auditor.client()

    def download():
        response = auditor.get("/history/report/export/?inbox=&since=&until=9999-12-31")
        assert response["Content-Disposition"].startswith('attachment; filename="oversight-report-')
        return tables(response.getvalue().decode())

    found = download()

    assert AuditEvent.objects.latest("pk").actor == "auditor"
    assert "At the start" not in found
    assert {"before", "zebra", "after"} < {row.split(" | ")[0] for row in found["By action"]}
    assert {
        "(command line) | outsider was deactivated.",
        "(command line) | reviewer-2 went from reviewer to admin.",
        "(command line) | The inbox “cargo” was removed.",
    } < set(found["Changes"])
    assert found["At the end"][:2] == [
        "Every inbox | Admins | admin, reviewer-2 (refused by single sign-on)",
        "Payments | Reviewers | Nobody",
    ]
    with write_transaction():
        audit.record("user.signed_in", cast.colleague.actor, user="reviewer-2")
    assert download()["At the end"][0] == "Every inbox | Admins | admin, reviewer-2"
    with pytest.raises(Forbidden):
        document.Report(cast.reviewer.actor)


def test_a_wrong_request_names_its_cause_and_records_nothing(cast, inbox, cli):  # noqa: F811
    auditor, events = cast.auditor.client(), AuditEvent.objects.count()

    for query, cause in [
        ("since=2026-02-02&until=2026-02-01", "is after its last day"),
        ("since=2999-01-01", "is after today"),
        ("until=soon", "Enter a valid date"),
        ("inbox=cargo", "cargo is not one of"),
    ]:
        page = auditor.get(f"/history/report/export/?{query}")
        assert (page.status_code, cause in page.text) == (400, True), query
    assert "is after today" in cli.refusal("audit", "report", "--since", "2999-01-01")
    assert "no inbox 'cargo'" in cli.refusal("audit", "report", "--inbox", "cargo")
    assert AuditEvent.objects.count() == events
    before_it = cli.run("audit", "report", "--since", "0001-01-01", "--until", "2001-01-01")
    assert tables(before_it)["By action"] == []
