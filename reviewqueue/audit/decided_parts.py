"""Checks a decision's parts, which Insights, the report and examples count, against its event."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from reviewqueue.lib import jsontext
from reviewqueue.masking.detection import MASK
from reviewqueue.models import DecidedPart, Decision
from reviewqueue.models.decisions import ERASED_ACTION

Row = Mapping[str, Any]
Verdict = Decision.Verdict

_FACTS = ("verdict", "item_verdict", "reason_label")
_LONGEST_NAME = 100
# The verdicts that the parts can have between them, for each verdict of the whole.
_MADE_OF: dict[str, list[set[str]]] = {
    Verdict.ACCEPTED: [{Verdict.ACCEPTED}],
    Verdict.EDITED: [{Verdict.EDITED}, {Verdict.EDITED, Verdict.ACCEPTED}],
    Verdict.REFUSED: [{Verdict.REFUSED}],
}


def facts_of(parts: Sequence[DecidedPart]) -> list[dict[str, str]]:
    """All but the action's name, which is an agent's text and so is among the contents."""
    return [{key: str(getattr(p, key)) for key in _FACTS if getattr(p, key)} for p in parts]


def rows_of(decision_ids: Collection[int]) -> dict[int, list[Row]]:
    found: dict[int, list[Row]] = defaultdict(list)
    rows = DecidedPart.objects.filter(decision__in=decision_ids).order_by("decision", "position")
    for row in rows.values("decision", "position", "action", *_FACTS):
        found[row["decision"]].append(row)
    return found


def agree(rows: Sequence[Row], decision: Row, facts: Row, contents: str) -> bool:
    """`decision` is its row, already checked. `contents` are blank once erased."""
    words = json.loads(contents or "{}")
    verdicts = [{key: row[key] for key in _FACTS if row[key]} for row in rows]
    if [row["position"] for row in rows] != list(range(len(rows))):
        return False
    if not (
        verdicts == facts["parts"]
        if "parts" in facts
        else _agree_with_release_0_1(verdicts, decision, facts, words)
    ):
        return False
    if not (words and rows):
        return all(row["action"] == ERASED_ACTION for row in rows)
    names = [part["name"] for part in words["question"]["parts"]]
    return len(names) == len(rows) and all(map(_could_be, (row["action"] for row in rows), names))


def _agree_with_release_0_1(verdicts: Sequence[Row], decision: Row, facts: Row, words: Row) -> bool:
    """Its events list no parts, so the upgrade worked them out from the contents."""
    sent = [each["item_verdict"] for each in verdicts]
    agreed = {Verdict.EDITED: Verdict.ACCEPTED} if facts.get("joins") else {}
    if verdicts != [{"verdict": agreed.get(each, each), "item_verdict": each} for each in sent]:
        return False
    if "answers" in words:
        return sent == list(map(_old_verdict, words["question"]["parts"], words["answers"]))
    if not sent:  # Clearing up after a graph's error judges no action.
        return bool(decision["action"] != Decision.Action.ANSWER)
    whole = decision["item_verdict"]
    return whole == Verdict.OTHER or set(sent) in _MADE_OF[whole]


def _old_verdict(part: Row, answer: Row) -> str:
    [choice] = [each for each in part["choices"] if each["id"] == answer["choice"]]
    if choice["tone"] == "no":
        return Verdict.REFUSED
    if answer.get("args"):
        return Verdict.EDITED
    plain = [each for each in part["choices"] if (each["tone"], each["asks"]) == ("yes", "nothing")]
    return Verdict.ACCEPTED if plain == [choice] else Verdict.OTHER


def _could_be(stored: str, name: str) -> bool:
    """The inbox's masks may have changed since, so a mask stands for any text."""
    if len(stored) == _LONGEST_NAME:  # Cut short, perhaps in the middle of a mask.
        kept = stored[:-1]
        start, opened, rest = kept.rpartition("⟦")
        stored = (start if opened and "⟧" not in rest else kept) + "⟦cut⟧"
    name = jsontext.storable(name, len(name))
    first, *others = MASK.sub("\0", stored).split("\0")
    if not others:
        return stored == name
    position = len(first)
    for piece in others[:-1]:
        if (found := name.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return name.startswith(first) and name[position:].endswith(others[-1])
