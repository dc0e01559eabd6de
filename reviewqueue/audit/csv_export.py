"""Events as CSV, for people to read."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet

from reviewqueue.audit import wording
from reviewqueue.display import visible
from reviewqueue.models import AuditEvent, Chosen, Decision
from reviewqueue.proof.entries import Entry

COLUMNS = (
    *("event", "time_utc", "who", "what", "inbox", "item", "about", "summary"),
    *("choice", "verdict", "edits", "note", "outcome", "via", "kind", "facts", "hash"),
    *("item_verdict", "shown", "changes", "headline"),
)
LONGEST_CELL = 4000
# Also after a semicolon, at which a spreadsheet in much of Europe starts a new cell.
_FORMULA = re.compile(r"(^|;)(?=[ \"]*[-=+@\uff0d\uff1d\uff0b\uff20])")


def line(cells: Iterable[object]) -> str:
    written = io.StringIO()
    csv.writer(written).writerow(
        _as_text(cell) if isinstance(cell, str) else cell for cell in cells
    )
    return written.getvalue()


def lines(events: QuerySet[AuditEvent], entries: Iterable[Entry]) -> Iterator[str]:
    places = {
        sequence: place
        for sequence, *place in events.values_list(
            "pk", "inbox__slug", "item__title", "item__summary", "item__asked_headline"
        )
    }
    decisions = Decision.objects.filter(content__in=events.values("content"))
    said = dict(Decision.Outcome.choices)
    outcomes = {
        made: wording.with_contradiction(str(said[outcome]), contradicted)
        for made, outcome, contradicted in decisions.values_list("pk", "outcome", "contradicted")
    }
    labels = defaultdict(list)
    for made, label in Chosen.objects.filter(decision__in=decisions).values_list(
        "decision", "label"
    ):
        labels[made].append(label)
    for entry in entries:
        body = json.loads(entry.body)
        facts, (inbox, title, summary, headline) = body["facts"], places[entry.sequence]
        words = json.loads(entry.words.text or "{}") if entry.words else {}
        made = facts["decision"] if body["kind"] == "decision.made" else 0
        answers = words.get("answers", [])
        edits = [each[key] for each in answers for key in ("args", "value") if key in each]
        notes = [words.get(key) for key in ("reason", "comment", "cause")]
        notes += [each.get("text") for each in answers]
        notes += [*words.get("contradictions", ()), *words.get("results", ())]
        erased = entry.words and entry.words.erased
        yield line(
            [
                entry.sequence,
                body["at"][:19].replace("T", " "),
                body["actor"],
                wording.headline(body["kind"]),
                inbox,
                body["item"],
                title or wording.subject(facts, words),
                summary,
                ", ".join(labels.get(made, ())),
                facts.get("verdict"),
                " | ".join(map(_json, edits)),
                "(erased)" if erased else " | ".join(str(each) for each in notes if each),
                outcomes.get(made),
                body["via"],
                body["kind"],
                _json(facts),
                entry.hash,
                facts.get("item_verdict", facts.get("verdict")),
                " | ".join(map(_json, words.get("shown", ()))),
                " | ".join(map(_json, words.get("changes", ()))),
                headline,
            ]
        )


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _as_text(cell: str) -> str:
    """On one line, with nothing unseen, and never a formula."""
    if len(cell) > LONGEST_CELL:
        cell = cell[:LONGEST_CELL] + "…"
    if not (cell.isascii() and cell.isprintable()):
        cell = " ".join(visible(cell).split())
    if cell[:1].isalnum() and ";" not in cell:
        return cell
    return _FORMULA.sub(r"\1'", cell)
