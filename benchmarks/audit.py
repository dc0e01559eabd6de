"""Time and peak memory of exporting and checking a long record.

python -m benchmarks.audit [EVENTS]

A third of the events are decisions with 1 KB of contents. It uses SQLite, or the empty PostgreSQL
at REVIEW_INBOX_TEST_DATABASE_URL.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inbox.cli import startup

BATCH = 3000


def fill(total):
    from django.db import transaction
    from django.utils import timezone

    from reviewqueue import audit, jsontext
    from reviewqueue.models import AuditEvent, AuditHead, Content, Decision, Inbox, Item, Thread
    from reviewqueue.proof.entries import link

    inbox = Inbox.objects.create(slug="payments", name="Payments", paused=True)
    thread = Thread.objects.create(inbox=inbox, key="1")
    item = Item.objects.create(inbox=inbox, thread=thread, recognised=True, status="delivered")
    head = AuditHead.objects.get()
    while head.sequence < total:
        events, contents, decisions = [], [], []
        for number in range(head.sequence + 1, min(head.sequence + BATCH, total) + 1):
            content, kind = None, "delivery.delivered"
            if number % 3 == 0:
                content, kind = audit.digested({"payload": "word " * 200}), "decision.made"
                content.pk = number
                contents.append(content)
                made = {"actor": "admin", "via": "api", "action": "answer", "content": content}
                decisions.append(Decision(pk=number, item=item, inbox=inbox, **made))
            at, own = timezone.now(), {"sequence": number, "kind": kind, "actor": "admin"}
            body = own | {"at": at.isoformat(), "via": "api", "inbox": inbox.pk, "item": item.pk}
            body |= {"facts": {"decision": number}, "content": content and content.digest}
            event = AuditEvent(**own, at=at, inbox=inbox, item=item, content=content)
            event.body = jsontext.dump(body)
            event.hash = link(head.hash, event.body)
            head.sequence, head.hash = number, event.hash
            events.append(event)
        with transaction.atomic():
            for model, rows in ((Content, contents), (Decision, decisions), (AuditEvent, events)):
                model.objects.bulk_create(rows)
            head.save()


def peak_megabytes(process):
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) // 1024 if found else 0


def measure(installation, *arguments, into=os.devnull):
    started, before, peak = time.monotonic(), os.times(), 0
    with open(into, "wb") as output:
        process = subprocess.Popen(
            [*installation.command, "audit", *arguments],
            env=installation.environment,
            cwd=installation.folder,
            stdout=output,
        )
        while process.poll() is None:
            peak = peak_megabytes(process) or peak
            time.sleep(0.1)
    assert process.returncode == 0
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    spent = f"{time.monotonic() - started:5.0f} s {cpu:5.0f} CPU-s"
    print(f"{' '.join(arguments):45}{spent} {peak:5} MB", flush=True)


def download(installation):
    with installation.serve("--no-worker") as server:
        server.sign_in()
        started, lines, slowest = time.monotonic(), 0, 0.0
        with server.http.stream("GET", "/history/events/export/?format=jsonl") as reply:
            for lines, _ in enumerate(reply.iter_lines(), 1):
                if lines % 50_000 == 0:  # Another event, while the download is under way.
                    before = time.monotonic()
                    server.sign_in()
                    slowest = max(slowest, time.monotonic() - before)
        print(
            f"download of {lines:,} lines: {time.monotonic() - started:.0f} s, server "
            f"{peak_megabytes(server.process)} MB, slowest sign-in meanwhile {slowest:.1f} s"
        )


def main(total):
    with tempfile.TemporaryDirectory() as folder:
        url = os.environ.get("REVIEW_INBOX_TEST_DATABASE_URL", "")
        os.environ |= {"REVIEW_INBOX_DATA_DIR": f"{folder}/data", "REVIEW_INBOX_DATABASE_URL": url}
        startup.configure()
        from tests.operations.installation import Installation

        installation = Installation(Path(folder), DATABASE_URL=url)
        installation.admin_token()
        fill(total)
        measure(installation, "verify")
        measure(installation, "export", into=Path(folder, "record.jsonl"))
        measure(installation, "verify", "record.jsonl")
        measure(installation, "export", "--format", "csv")
        measure(installation, "export", "--person", "nobody", "--since", "2020-01-01")
        download(installation)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
