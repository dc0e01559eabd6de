import json
from typing import Any

from django.db import migrations
from django.db.models import F


def part_verdict(part: dict[str, Any], answer: dict[str, Any]) -> str:
    [choice] = [each for each in part["choices"] if each["id"] == answer["choice"]]
    if choice["tone"] == "no":
        return "refused"
    if answer.get("args"):
        return "edited"
    plain = [c for c in part["choices"] if (c["tone"], c["asks"]) == ("yes", "nothing")]
    return "accepted" if plain == [choice] else "other"


def verdicts(decision: Any, words: dict[str, Any]) -> list[str]:
    if not words:  # Erased, so only the verdict of the whole is left.
        return [decision.verdict]
    parts = words["question"]["parts"]
    if decision.action == "end_thread":
        return ["refused"] * len(parts)
    return [part_verdict(*pair) for pair in zip(parts, words["answers"], strict=True)]


def fill_in(apps: Any, _: Any) -> None:
    Decision, DecidedPart, DecisionPolicy, AuditEvent, ItemContent = (
        apps.get_model("reviewqueue", name)
        for name in ("Decision", "DecidedPart", "DecisionPolicy", "AuditEvent", "ItemContent")
    )
    Decision.objects.update(item_verdict=F("verdict"))
    decisions, last = Decision.objects.select_related("content", "item").order_by("pk"), 0
    while batch := list(decisions.filter(pk__gt=last)[:20]):  # One can be megabytes.
        last, items = batch[-1].pk, {each.item_id for each in batch}
        questions = dict(ItemContent.objects.filter(pk__in=items).values_list("pk", "question"))
        bodies = AuditEvent.objects.filter(content__in=[each.content_id for each in batch])
        facts = {
            pk: json.loads(body)["facts"] for pk, body in bodies.values_list("content", "body")
        }
        parts, policies = [], []
        for decision in batch:
            recorded = facts.get(decision.content_id, {})
            policies += [
                DecisionPolicy(decision=decision, policy_id=each["policy"])
                for each in recorded.get("policies", ())
            ]
            if decision.action == "ask_again" or (
                decision.action == "end_thread" and decision.item.jammed
            ):
                continue
            words = json.loads(decision.content.text or "{}")
            masked = [each["name"] for each in json.loads(questions[decision.item_id])["parts"]]
            for position, verdict in enumerate(verdicts(decision, words)):
                name = masked[position] if position < len(masked) else ""
                # Whoever joined an approval of the same edit had changed nothing themselves.
                agreed = verdict == "edited" and recorded.get("joins")
                parts.append(
                    DecidedPart(
                        decision=decision,
                        position=position,
                        action=storable(name) if words else "(erased)",
                        verdict="accepted" if agreed else verdict,
                        item_verdict=verdict,
                    )
                )
        DecidedPart.objects.bulk_create(parts)
        DecisionPolicy.objects.bulk_create(policies)


def storable(name: str) -> str:
    return name[:100].replace("\0", "\ufffd").encode(errors="replace").decode()


class Migration(migrations.Migration):
    dependencies = [("reviewqueue", "0005_what_each_person_did")]

    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
