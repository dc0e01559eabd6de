import csv
import io
import json
import os
import subprocess
import sys
import warnings

import httpx
from django.conf import settings

from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.decide import decide
from reviewqueue.inboxes import members
from reviewqueue.models import AuditEvent
from reviewqueue.privacy import settings as personal_data
from reviewqueue.questions.model import Answer
from tests.operations.installation import ROOT
from tests.rig.cast import add_inbox, human_interrupt


def events_in(text):
    return [json.loads(line) for line in text.splitlines()]


def saved(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def edited(events, sequence, **changes):
    return [each | changes if each["sequence"] == sequence else each for each in events]


def downloaded(client, path):
    return b"".join(client.get(path).streaming_content).decode("utf-8-sig")


def test_a_whole_export_shows_every_change_removal_reordering_and_cut(cli, record):
    personal_data.save(OPERATOR, record.item.inbox, personal_data.Settings(retention_days=30))
    kept = cli.run("audit", "checkpoint").strip()
    events, made = events_in(cli.run("audit", "export")), record.made
    words = events[made - 1]["content"]
    more = words | {"text": words["text"].replace('"amount":6', '"amount":7')}
    cases = [
        ("Event 3 does not match", edited(events, 3, body=events[2]["body"].replace("cli", "api"))),
        ("Event 3 has been changed: its actor", edited(events, 3, actor="admin")),
        ("Event 3 has been changed: its facts", edited(events, 3, facts={})),
        ("Event 3 has been changed: its remark", edited(events, 3, remark="approved")),
        ("Event 3 has been changed: its approved", edited(events, 3, approved=None)),
        ("Event 3 has been changed: it is marked as the last", edited(events, 3, end="approved")),
        (f"Event {made} has been changed: its contents", edited(events, made, content=more)),
        (f"Event {made} has been changed: contents", edited(events, made, content=None)),
        (f"Event {made} has lost", edited(events, made, content={"erased": True})),
        ("never masked", edited(events, made, content={"masked": more["text"]})),
        ("Event 1 is missing", events[1:]),
        ("Event 4 is missing", events[:3] + events[4:]),
        ("Event 2 is out of order", [events[0], events[2], events[1], *events[3:]]),
        ("Event 2 is out of order", events[:2] + events[1:]),
        (f"Event {len(events)} is missing", events[:-1]),
        ("Event 5 is missing", edited(events[:4], 4, end=events[-1]["end"])),
        ("no events", []),
    ]

    assert events[-1]["kind"] == "audit.exported"
    for expected, changed in cases:
        assert expected in cli.refusal("audit", "verify", "-", stdin=saved(changed))
    # Of two keys of one name, some readers take the first.
    doubled = saved(events).replace(b'{"sequence": 3,', b'{"actor": "admin", "sequence": 3,')
    assert "Event 3 is damaged" in cli.refusal("audit", "verify", "-", stdin=doubled)
    half = saved(events)[:-40]
    assert f"Event {len(events)} is damaged" in cli.refusal("audit", "verify", "-", stdin=half)
    forged = saved(edited(events[:4], 4, end={"lines": 4, "head": 4}))
    against = ("audit", "verify", "-", "--checkpoint", kept)
    assert "Event 5 is missing" in cli.refusal(*against, stdin=forged)
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        on_windows = saved(events).decode().replace("\n", "\r\n\r\n").encode(encoding)
        assert "unbroken" in cli.run(*against, stdin=on_windows)


def test_a_filtered_export_says_so_and_cannot_pass_as_whole(cli, record):
    kept = cli.run("audit", "checkpoint").strip()
    first = events_in(cli.run("audit", "export", "--kind", "user"))
    later = events_in(cli.run("audit", "export", "--inbox", "payments", "--person", "Reviewer-2"))

    assert [each["sequence"] for each in first] == [1, 2, 3, 4, 5]
    assert [each["kind"] for each in later] == ["item.commented"] * 2
    for events in (first, later):
        said = cli.run("audit", "verify", "-", stdin=saved(events))
        assert "cannot be proved complete" in said
        assert "unbroken" not in said
    for expected, changed in [
        ("Event 6 is missing", [each | {"filter": None} for each in first]),
        ("Event 1 is missing", [each | {"filter": None} for each in later]),
        ("cut short after event 4", first[:-1]),
        ("written with 5 events, not 4", first[:2] + first[3:]),
        ("Event 1 is out of order", first[1::-1]),
        (f"Event {record.last} does not match", edited(later, record.last, hash="0" * 64)),
    ]:
        assert expected in cli.refusal("audit", "verify", "-", stdin=saved(changed))
    refusal = cli.refusal("audit", "verify", "-", "--checkpoint", kept, stdin=saved(first))
    assert "This export is filtered" in refusal
    assert AuditEvent.objects.latest("pk").facts()["filter"] == {
        "inbox": "payments",
        "person": True,
    }
    assert "no inbox" in cli.refusal("audit", "export", "--inbox", "paymnets")
    assert cli.run("audit", "export", "--until", "2020-01-01") == ""


def test_an_export_is_checked_with_no_database_data_folder_or_settings(cli, record, tmp_path):
    (tmp_path / "record.jsonl").write_text(cli.run("audit", "export"))
    nowhere = {"HOME": str(tmp_path), "REVIEW_INBOX_DATABASE_URL": "nonsense"}

    done = subprocess.run(
        [sys.executable, "-m", "inbox", "audit", "verify", "record.jsonl"],
        env=nowhere | {"PYTHONPATH": str(ROOT)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert (done.returncode, done.stderr) == (0, "")
    assert "unbroken" in done.stdout
    assert os.listdir(tmp_path) == ["record.jsonl"]


def test_masked_contents_go_out_without_their_salt(cli, cast, inbox, record):
    personal_data.mask_everything(OPERATOR, inbox)
    auditor, content = cast.auditor.client(), AuditEvent.objects.get(pk=record.made).content
    export = cli.run("audit", "export")

    for shown in (
        export,
        cli.run("audit", "export", "--format", "csv"),
        auditor.get(f"/history/events/{record.made}/").text,
        auditor.get(f"/history/{record.item.decisions.get().pk}/").text,
        cast.auditor.api()("GET", "/audit").text,
    ):
        assert "ops@example.com" not in shown
        assert content.salt not in shown
        assert "email" in shown
    said = cli.run("audit", "verify", "-", stdin=export.encode())
    assert "cannot be checked against their digests: 1." in said


def test_history_exports_what_is_filtered_and_no_cell_is_a_formula(cast, record, make_item):
    reply = Answer("response", text="\t-2+3;=4\n\x1b[2J é")
    decide(cast.colleague.actor, make_item(human_interrupt("=1+1")).pk, [reply], None)
    other = add_inbox("other", "https://other.invalid")
    decide(cast.colleague.actor, make_item(inbox=other).pk, [Answer("accept")], None)
    members.remove(OPERATOR, other, "reviewer-1")
    client = cast.reviewer.client()

    edit, response = csv.DictReader(io.StringIO(downloaded(client, "/history/export/")))

    read = [edit[name] for name in ("who", "what", "about", "verdict", "edits", "outcome")]
    assert read == ["reviewer-1", "Decided", "pay", "edited", '{"amount": 6}', "Delivered"]
    assert edit["choice"] == record.item.decisions.get().chosen.get().label
    assert (response["about"], response["note"]) == ("'=1+1", "'-2+3;'=4 ⟨U+001B⟩[2J é")
    [event] = events_in(downloaded(client, "/history/export/?format=jsonl&outcome=delivered"))
    assert event["sequence"] == record.made
    assert event["filter"] == {"kind": "decision.made", "outcome": "delivered"}
    for query in ("since=soon", "inbox=other", "format=xml"):
        assert client.get(f"/history/export/?{query}").status_code == 422


def test_the_real_server_streams_a_download_without_buffering_it(site, cast, record):
    cookies = {settings.SESSION_COOKIE_NAME: cast.auditor.client().session.session_key}

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "StreamingHttpResponse must consume")
        reply = httpx.get(
            f"{site}/history/events/export/?format=jsonl", cookies=cookies, trust_env=False
        )

    events = events_in(reply.text)
    assert [each["sequence"] for each in events] == list(range(1, record.last + 2))
    assert (events[-1]["actor"], events[-1]["end"]["lines"]) == ("auditor", record.last + 1)
