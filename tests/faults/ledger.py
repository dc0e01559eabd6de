"""Judges a storm: what people were told, against what the graphs recorded. No I/O here."""

import json
from collections import Counter
from dataclasses import dataclass, field

OUTSIDER = "outsider"
RACE_NOTICE = "Another client changed this thread"


@dataclass(frozen=True)
class Attempt:
    """One reviewer's answer. Its text is unique, so it can be traced wherever it ends up."""

    text: str
    item: int
    question: str
    reply: int | None  # None when the web process died first.


@dataclass
class Ledger:
    sent_twice: list[str] = field(default_factory=list)
    wrong_question_undetected: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    untrue: list[str] = field(default_factory=list)
    contradiction_unflagged: list[str] = field(default_factory=list)
    false_alarm: list[str] = field(default_factory=list)
    wrong_question_detected: int = 0
    outcomes: Counter = field(default_factory=Counter)
    effects: Counter = field(default_factory=Counter)

    @property
    def broken_promises(self):
        names = ("sent_twice", "wrong_question_undetected", "lost", "untrue")
        names += ("contradiction_unflagged", "false_alarm")
        return {name: found for name in names if (found := getattr(self, name))}

    def judge(self, attempts, items, received, runs):
        """One thread: its items from the API, its graph's record, and its runs on the server."""
        items = {item["id"]: item for item in items}
        commands = [json.dumps(run["kwargs"].get("command")) for run in runs]
        outsider_ran = any(OUTSIDER in command for command in commands)
        for attempt in attempts:
            item = items[attempt.item]
            reached = [entry["asked"] for entry in received if entry["answer"] == attempt.text]
            carried = sum(json.dumps(attempt.text) in command for command in commands)
            story = f"{attempt}: {carried} runs, reached {reached}, {item.get('delivery')}"
            if len(reached) > 1 or carried > 1:
                self.sent_twice.append(story)
            if _recorded(item, attempts) != attempt.text:
                if attempt.reply == 202:
                    self.lost.append(story)
                elif reached or carried:
                    self.untrue.append(story)
                continue
            state = item["delivery"]["state"]
            self.outcomes[state] += 1
            if reached and reached[0] != attempt.question:
                if state == "unknown" and RACE_NOTICE in item["delivery"]["cause"]:
                    self.wrong_question_detected += 1
                else:
                    self.wrong_question_undetected.append(story)
            truths = {
                "delivered": item["status"] == "delivered" and bool(reached),
                "not_sent": item["status"] == "superseded" and not (reached or carried),
                "failed": item["status"] == "failed" and not reached,
                "unknown": item["status"] == "unknown",
            }
            if state not in truths or (state == "not_sent" and not outsider_ran):
                self.lost.append(story)
            elif not truths[state] or attempt.reply == 409:
                self.untrue.append(story)

    def judge_effects(self, attempts, items, received, runs):
        """A thread whose agent asked about one call to `pay`, and may have ignored the answer."""
        paid = [entry["answer"] for entry in received if entry["node"] == "pay"]
        commands = [json.dumps(run["kwargs"].get("command")) for run in runs]
        ours = [each for each in commands if "decisions" in each and OUTSIDER not in each]
        if len(paid) > 1 or len(ours) > 1:
            self.sent_twice.append(f"{attempts}: {len(ours)} runs, paid {paid}")
        for item in items:
            [part], state = item["parts"], (item.get("delivery") or {}).get("state")
            story = f"Item {item['id']}, {item.get('resume')}: paid {paid}, {part}, {state}"
            if state:
                self.outcomes[state] += 1
            if state in ("waiting", "sending", "sent") or (
                not state
                and any(each.item == item["id"] and each.reply == 202 for each in attempts)
            ):
                self.lost.append(story)
            # Where the outside client's answer came first, the agent never had ours to go against.
            first = next((each for each in reversed(commands) if "decisions" in each), "")
            heard = "resume" in item and first in ours
            against = heard and paid != _payments_decided(item["resume"], part["args"])
            if (item["contradicted"] or item["flagged"]) and not against:
                self.false_alarm.append(story)
            elif against and not (item["contradicted"] and item["flagged"]):
                self.contradiction_unflagged.append(story)
            elif part["effect"] != (("ran" if paid else "not_run") if heard else None):
                self.untrue.append(story)
            elif heard:
                self.effects["contradicted, and flagged" if against else part["effect"]] += 1


def _payments_decided(resume, asked):
    [decision] = resume["decisions"]
    if decision["type"] == "edit":
        return [decision["edited_action"]["args"]]
    return [asked] if decision["type"] == "approve" else []


def _recorded(item, attempts):
    """The text of the item's decision. The API leaves it out where it was not sent."""
    if "resume" in item or not item.get("delivery"):
        return item.get("resume")
    possible = [each for each in attempts if each.item == item["id"] and each.reply != 409]
    return min(possible, key=lambda each: each.reply != 202).text
