"""The rows of History's two lists, as plain values, which a template reads far more quickly."""

from collections import defaultdict
from typing import Any

from django.db.models import F

from reviewqueue.audit.wording import EventView, effects_in_words, headline, with_contradiction
from reviewqueue.db.expressions import among
from reviewqueue.models import AuditEvent, Chosen, Decision
from reviewqueue.models.decisions import effect_outcomes
from reviewqueue.models.items import headline_column

Row = dict[str, Any]

EDITED = Decision.Verdict.EDITED


def decision_rows(ids: tuple[int, ...]) -> list[Row]:
    chosen = defaultdict(list)
    for decision_id, tone, label in _chosen(ids):
        chosen[decision_id].append((tone, label))
    labels = dict(Decision.Outcome.choices)
    rows = _in_order(ids, _decisions(ids))
    return [
        row
        | {
            # Until a worker has come to an older edit, no values are better than the old ones.
            "summary": row["summary"] or ("" if row["item_verdict"] == EDITED else row["as_asked"]),
            "title": row["headline"] or row["asked_headline"] or row["title"],
            "chosen": chosen[int(row["key"])],
            "fate": with_contradiction(str(labels[row["outcome"]]), row["contradicted"]),
            "effects": effects_in_words(effect_outcomes(row["effects"])),
        }
        for row in rows
    ]


def event_rows(ids: tuple[int, ...]) -> list[Row]:
    rows = _in_order(ids, _events(ids))
    # The rest are named by their facts or contents.
    others = _whole_events(tuple(int(row["key"]) for row in rows if row["title"] is None))
    subjects = {str(event.pk): EventView(event).subject for event in others}
    return [
        row | {"headline": headline(row["kind"]), "subject": subjects.get(row["key"], row["title"])}
        for row in rows
    ]


def _in_order(ids: tuple[int, ...], rows: list[Row]) -> list[Row]:
    found = {row["key"]: row for row in rows}
    return [found[pk] | {"key": str(pk)} for pk in ids]


def _decisions(ids: tuple[int, ...]) -> list[Any]:
    return list(
        Decision.objects.filter(pk__in=among(ids)).values(
            "actor",
            "created_at",
            "outcome",
            "effects",
            "contradicted",
            "headline",
            "summary",
            "item_verdict",
            key=F("pk"),
            title=F("item__title"),
            asked_headline=F("item__asked_headline"),
            as_asked=F("item__summary"),
            inbox_name=F("inbox__name"),
        )
    )


def _chosen(ids: tuple[int, ...]) -> list[tuple[int, str, str]]:
    return list(
        Chosen.objects.filter(decision__in=among(ids)).values_list("decision", "tone", "label")
    )


def _events(ids: tuple[int, ...]) -> list[Any]:
    return list(
        AuditEvent.objects.filter(pk__in=among(ids)).values(
            "actor",
            "at",
            "kind",
            "item",
            key=F("pk"),
            title=headline_column("item__"),
            inbox_name=F("inbox__name"),
        )
    )


def _whole_events(ids: tuple[int, ...]) -> list[AuditEvent]:
    return list(AuditEvent.objects.filter(pk__in=among(ids)).select_related("inbox", "content"))
