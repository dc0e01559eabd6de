"""A sentence for each kind of event about an item, except a decision."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from reviewqueue.proof.story.steps import Event

# {who} did it. {whose} decision it is about. {name} is a policy's.
_PLAIN = {
    "item.claimed": "{who} claimed it.",
    "item.released": "{who} released the claim on it.",
    "item.woken": "{who} ended its snooze.",
    "item.commented": "{who} commented.",
    "item.overdue": "The deadline of the policy “{name}” passed.",
    "item.withdrawn": "{who} withdrew the question.",
    "item.spent": "{who} spent the approval, in order to run the tool.",
    "item.expired": "The answer expired before the agent used it.",
    "item.voided": "A backup was restored, which voided the approval.",
    "item.revealed": "{who} revealed its personal data.",
    "item.reopened": "{who} reopened the question.",
    "item.closed": "{who} looked into it and closed it.",
    "item.approvals_set_aside": "It moved to the inbox “{to}”, so its approvals were set aside.",
    "decision.withdrawn": "{who} took back their approval.",
    "policy.spot_check": "The policy “{name}” could decide it, and held it back for a spot check.",
    "policy.left_to_people": "The policy “{name}” could not answer, and left it to people.",
    "delivery.sending": "The inbox began to send {whose} decision to the agent.",
    "delivery.delivered": "The agent took {whose} decision.",
    "delivery.not_sent": "The inbox did not send {whose} decision.",
    "delivery.failed": "Sending {whose} decision failed.",
    "delivery.unknown": "The inbox does not know whether {whose} decision arrived.",
    "delivery.sent_again": "{who} had {whose} decision sent again.",
    "thread.message_requested": "{who} wrote a message to the agent.",
    "thread.change_done": "The agent's server took the message.",
    "thread.change_not_done": "The message was not sent.",
    "thread.change_unknown": "The inbox does not know whether the message arrived.",
}
_EFFECTS = {"ran": "ran", "errored": "ran into an error", "not_run": "was not run"}
_QUOTED = ("comment", "text", "cause")
_POLICY = re.compile(r"\(policy (.*), version (\d+)\)", re.DOTALL)
_NOT_PEOPLE = {"(worker)": "The inbox", "(command line)": "Someone on the command line"}


def who(actor: str) -> str:
    if policy := _POLICY.fullmatch(actor):
        return f"The policy “{policy[1]}” (version {policy[2]})"
    return _NOT_PEOPLE.get(actor, actor)


def whose(actor: str, subject: str = "") -> str:
    """`subject` is whom the sentence is about."""
    if actor == subject:
        return "their own"
    if policy := _POLICY.fullmatch(actor):
        return f"the “{policy[1]}” policy's"
    return "the command line's" if actor in _NOT_PEOPLE else f"{actor}'s"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence(event: Event, decider: str, actions: Sequence[str]) -> str:
    """`decider` made the decision that the event is about, if any."""
    facts, by = event.facts, who(event.actor)
    match event.kind:
        case "item.assigned":
            return _assigned(by, facts)
        case "delivery.not_sent" if event.via != "worker" and decider:
            return f"{by} stopped the sending of {whose(decider, event.actor)} decision."
        case "item.snoozed":
            until = datetime.fromisoformat(facts["until"]).astimezone(UTC)
            return f"{by} snoozed it until {until:%Y-%m-%d %H:%M} UTC."
        case "item.erased":
            cause = "" if facts["cause"] == "request" else ", as the inbox's retention period ended"
            return f"{by} erased what the agent and its reviewers wrote{cause}."
        case "policy.applied":
            names = [f"“{each['name']}”" for each in facts["policies"]]
            if not names:
                return "No policy applied any more."
            return f"The polic{'y' if len(names) == 1 else 'ies'} {listed(names)} applied."
        case "policy.dry_run":
            would = facts.get("would", "decided")
            return f"In a dry run, the policy “{facts['name']}” says it would be {would}."
        case "effect.recorded":
            return _effects(facts["effects"], actions)
        case "effect.contradicted":
            return f"The agent did not do what was decided. {_effects(facts['effects'], actions)}"
    told = _PLAIN.get(event.kind, "{who}: {kind}.")  # An export may be of a later release.
    named = {"who": by, "whose": whose(decider) if decider else "the", "kind": event.kind}
    return told.format_map({**facts, **named})


def repeat_warning(item_id: int) -> str:
    return (
        f"This is a repeat of item {item_id}. That call was approved, and no effect was reported, "
        "so the tool may have run. Approving this one may do the work a second time."
    )


def terms(pushed: Event) -> Iterator[str]:
    if seconds := pushed.facts.get("good_for_seconds"):
        yield f"An approval would be good for one call, within {seconds // 60} minutes."
    if earlier := pushed.facts.get("repeat_of"):
        yield repeat_warning(earlier)


def unreported(event: Event, events: Sequence[Event]) -> Iterator[str]:
    reported = (all(each.facts["effects"]) for each in events if each.kind.startswith("effect."))
    if event.kind in ("item.spent", "item.voided") and not any(reported):
        yield "No effect has been reported, so the tool may have run."


def notes(event: Event) -> Iterator[str]:
    if event.kind == "policy.applied":
        yield from why(event.facts, event.words.get("doubts", ()))
    if event.kind == "policy.dry_run" and "would" not in event.facts:
        yield "Which answer it would have given was not recorded then."
    if event.facts.get("raced"):
        yield "Another client changed the thread while the answer was being sent."
    yield from filter(None, event.words.get("contradictions", ()))
    if event.erased:
        yield "Its words have been erased."


def quotes(event: Event) -> list[str]:
    texts = [*(event.words.get(key) for key in _QUOTED), *event.words.get("results", ())]
    return [str(each) for each in texts if each]


def why(facts: Mapping[str, Any], doubts: Sequence[str] = ()) -> Iterator[str]:
    """A sentence for each of the policies among an event's facts."""
    for number, policy in enumerate(facts.get("policies", ())):
        named = f"“{policy['name']}” (version {policy['version']})"
        if "why" not in facts:
            yield f"The policy {named} applied. Why was not recorded then."
            continue
        terms = facts["why"][number]
        doubt = doubts[number] if doubts else ""
        if terms["parts"]:
            cause = "The question meets that."
        else:
            cause = f"{doubt or 'It could not be worked out here.'} So the policy still applied."
        yield f"{named} says: {terms['says']} {cause}"


def _assigned(by: str, facts: Mapping[str, Any]) -> str:
    person, group = facts.get("to"), facts.get("to_group") and f"the group “{facts['to_group']}”"
    match facts.get("cause"):
        case "redraft":
            return f"{by} returned it to {person}, who had asked for this redraft."
        case "away" if person:
            return f"{by} passed it to {person}, who stands in while {facts['away']} is away."
        case "away":
            left = f"It was left to {group or 'all its reviewers'}, and admins were told."
            return f"{facts['away']} was away, with no delegate who could decide it. {left}"
        case "back" if person:
            return f"{by} returned it to {person}, who was back."
    return f"{by} assigned it to {listed(list(filter(None, [person, group]))) or 'nobody'}."


def _effects(outcomes: Sequence[str | None], actions: Sequence[str]) -> str:
    told = []
    for number, outcome in enumerate(outcomes):
        name = f" “{actions[number]}”" if number < len(actions) and actions[number] else ""
        subject = f"The action{name}" if len(outcomes) == 1 else f"Action {number + 1}{name}"
        told.append(
            f"{subject} {_EFFECTS[outcome]}." if outcome else f"{subject} left no evidence."
        )
    return " ".join(told)
