"""Each decision of a story: what its maker saw and did, and whether it counted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from reviewqueue.proof.story.sentences import listed, who, whose, why
from reviewqueue.proof.story.steps import DecisionStep, Event, PartStep, Step
from reviewqueue.questions.stored import parse_answers, question_from_json

_DID = {"accepted": "approved it", "edited": "edited it", "refused": "refused it"}
_ON_THREAD = {"end_thread": "ended its thread", "ask_again": "had it asked again"}
_OLD = {"accepted": "an approval", "edited": "an approval with edits", "refused": "a refusal"}
_VIA = {"api": " over the API", "cli": " on the command line", "slack": " in Slack"}
_WAITING = "The record does not show it sent yet."
_ENDS = ("item.closed", "item.withdrawn", "item.erased")


class Decisions:
    def __init__(self, events: Sequence[Event], *, is_over: bool) -> None:
        """`is_over`: the item is known to wait for nothing more."""
        self._made = {e.facts["decision"]: e for e in events if e.kind == "decision.made"}
        self._timed = {e.facts["decision"]: e.facts for e in events if e.kind == "decision.timed"}
        self._is_over = is_over or any(each.kind in _ENDS for each in events)
        self._attempts: dict[int, list[str]] = defaultdict(list)
        self._lost: dict[int, str] = {}
        self._editors: dict[int, dict[int, str]] = {}  # Of each edited part, by decision.
        self._revealed = [each for each in events if each.kind == "item.revealed"]
        self._policies_told: set[tuple[int, int]] = set()
        for event in events:
            self._note(event)
        self._sent = [pk for pk in self._made if self._was_sent(pk)]

    def maker(self, decision_id: int | None) -> str:
        return self._made[decision_id].actor if decision_id in self._made else ""

    def policies_told(self, event: Event) -> None:
        self._policies_told.update(_policies(event))

    def step(self, event: Event) -> Step:
        facts, pk = event.facts, event.facts["decision"]
        is_whole, timed = "item_verdict" in facts, self._timed.get(pk, {})
        counted = any(pk in self._approvals_of(each) for each in self._sent)
        fate = "It counted: it was sent." if counted else self._why_not_counted(pk)
        decision = DecisionStep(
            pk,
            event.via,
            facts["verdict"] if is_whole else None,
            facts.get("item_verdict", facts["verdict"]),
            counted,
            fate == _WAITING,
            event.words.get("choices"),
            _parts(event),
            timed.get("seconds_on_screen"),
            timed.get("in_bulk"),
        )
        notes = list(self._notes(event, decision, fate))
        self.policies_told(event)
        quotes = [event.words["reason"]] if "reason" in event.words else []
        told = f"{who(event.actor)} {self._did(event)}{_VIA.get(event.via, '')}."
        return Step(
            event.at, event.kind, event.actor, told, event.sequence, notes, quotes, None, decision
        )

    def _note(self, event: Event) -> None:
        facts = event.facts
        if event.kind.startswith("delivery."):
            self._attempts[facts["decision"]].append(event.kind.removeprefix("delivery."))
        elif event.kind == "decision.withdrawn":
            self._lost[facts["decision"]] = "it was taken back"
        elif event.kind == "item.approvals_set_aside":
            self._lost |= dict.fromkeys(facts["decisions"], "the item moved to another inbox")
        elif event.kind == "decision.made":
            cause = f"{whose(event.actor)} different answer started the count again"
            self._lost |= dict.fromkeys(facts.get("replaces", ()), cause)
            cause = "the item's form changed afterwards, which started the count again"
            self._lost |= dict.fromkeys(facts.get("lapsed", ()), cause)
            self._note_editors(event)

    def _note_editors(self, event: Event) -> None:
        """An edit outlives its maker's approval, once someone else has agreed to it."""
        facts = event.facts
        earlier = facts.get("joins") or facts.get("replaces", ())
        before = self._editors.get(max(earlier, default=0), {})
        self._editors[facts["decision"]] = {
            position: event.actor if part["verdict"] == "edited" else before.get(position, "")
            for position, part in enumerate(facts.get("parts", ()))
            if part["item_verdict"] == "edited"
        }

    def _was_sent(self, pk: int) -> bool:
        """An attempt can begin, and then find that it must send nothing."""
        kinds = self._attempts[pk]
        ends = zip(kinds, [*kinds[1:], ""], strict=False)
        began = any(kind == "sending" and then in ("", "failed") for kind, then in ends)
        return began or bool({"delivered", "unknown"} & set(kinds))

    def _approvals_of(self, last: int) -> set[int]:
        """Those that the policies counted, of all that were given for its value."""
        facts = self._made[last].facts
        given = [pk for pk in (*facts.get("joins", ()), last) if pk in self._made]
        if "approvals" not in facts:
            return set(given)
        latest = {self._made[pk].actor: pk for pk in given}
        return {pk for name, pk in latest.items() if name in facts["approvals"]["by"]}

    def _did(self, event: Event) -> str:
        facts = event.facts
        if facts["action"] in _ON_THREAD:
            return _ON_THREAD[facts["action"]]
        if "item_verdict" not in facts:
            return f"gave {_OLD.get(facts['verdict'], 'an answer')}"
        if facts["item_verdict"] == "edited" and facts["verdict"] != "edited":
            editors = dict.fromkeys(self._editors[facts["decision"]].values()) or {"": None}
            named = [whose(each, event.actor) if each else "an earlier" for each in editors]
            did = "approved it with" if facts["verdict"] == "accepted" else "agreed with"
            return f"{did} {listed(named)} edit{'s' * (len(named) > 1)}"
        joined = [self._made[pk] for pk in facts.get("joins", ()) if pk in self._made]
        if joined and facts["item_verdict"] != "accepted":
            return f"agreed with {whose(joined[0].actor, event.actor)} answer"
        return _DID.get(facts["verdict"], "answered it")

    def _notes(self, event: Event, decision: DecisionStep, fate: str) -> Iterator[str]:
        facts = event.facts
        if not self._policies_told.issuperset(_policies(event)):
            yield from why(facts)
        if facts.get("masked"):
            theirs = (each for each in self._revealed if each.actor == event.actor)
            revealed = any(each.sequence < event.sequence for each in theirs)
            yield f"Its personal data was masked{', and they had revealed it' * revealed}."
        if "reason_label" in facts:
            yield f"The reason was “{facts['reason_label']}”."
        if facts.get("feedback_by_one"):
            yield "It asked for a redraft, which every policy let one person do."
        if approvals := facts.get("approvals"):
            by = f": {listed(approvals['by'])}" if approvals["by"] else ""
            if event.actor not in approvals["by"] and facts["verdict"] != "refused":
                yield "It was not their turn to approve that value."
            yield f"That made {len(approvals['by'])} of {approvals['needed']} approvals{by}."
        yield fate
        if decision.in_bulk:
            yield "It was one of several items decided together."
        if decision.seconds_on_screen is not None:
            yield f"By their browser, it had been on screen for {decision.seconds_on_screen:,g} s."
        if decision.verdict is None and event.via != "policy":
            yield (
                "What they saw, what they pressed and for how long they looked was not recorded "
                "then. The answer may include an earlier approver's edit."
            )
        if event.erased:
            yield "The question and the answer have been erased."

    def _why_not_counted(self, pk: int) -> str:
        if cause := self._lost.get(pk):
            return f"It did not count: {cause}."
        if any(pk == each or pk in self._made[each].facts.get("joins", ()) for each in self._sent):
            return "Its answer was sent, but the policies did not count it among the approvals."
        later = [each for each in self._sent if each > pk]
        if later and self._attempts[pk][-1:] != ["sent_again"]:
            return f"It did not count: {whose(self.maker(later[0]))} decision was sent instead."
        if self._is_over or self._attempts[pk][-1:] in (["not_sent"], ["failed"]):
            return "It did not count: it was not sent."
        return _WAITING


def _policies(event: Event) -> set[tuple[int, int]]:
    return {(each["policy"], each["version"]) for each in event.facts.get("policies", ())}


def _parts(event: Event) -> list[PartStep]:
    words = event.words
    if not words:
        return []
    parts = question_from_json(words["question"]).parts
    unknown = [None] * len(parts)
    answers = parse_answers(words["answers"]) if "answers" in words else unknown
    pressed = words.get("choices") if "answers" in words else None
    rows = zip(
        parts,
        answers,
        pressed or [each and each.choice for each in answers],
        words.get("shown", unknown),
        words.get("changes", unknown),
        strict=True,
    )
    return [
        PartStep(part.name, part.args, choice.label if choice else "", answer, shown, changes)
        for part, answer, choice_id, shown, changes in rows
        for choice in [part.choice(choice_id or "")]
    ]
