"""Where a policy asks for people whom its inbox does not have."""

from collections.abc import Iterator

from django.utils.functional import cached_property

from reviewqueue.models import Inbox
from reviewqueue.policies import queries
from reviewqueue.policies.counting import Shortfall, shortfall, stages_of
from reviewqueue.policies.definition import PolicyDefinition


class Staff:
    """Who may decide in one inbox, and which of them are in each group. Read when first needed."""

    def __init__(self, inbox: Inbox) -> None:
        self.inbox = inbox

    def members(self, group: str) -> set[str]:
        return self._groups.get(group, set())

    def shortfalls(self, definition: PolicyDefinition) -> list[str]:
        short = shortfall(stages_of([definition]), self.members)
        return [*([said(short)] if short else []), *self._of_routing(definition)]

    @cached_property
    def _groups(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for username, group in queries.deciders_and_groups(self.inbox.pk):
            for name in ("", group or ""):
                found.setdefault(name, set()).add(username)
        return found

    def _of_routing(self, definition: PolicyDefinition) -> Iterator[str]:
        if definition.assign_to and definition.assign_to not in self.members(""):
            yield f"It assigns items to {definition.assign_to}, who may not decide in this inbox."
        escalation = definition.deadline.escalate_to if definition.deadline else ""
        for verb, group in (("assigns", definition.assign_to_group), ("escalates", escalation)):
            if group and not self.members(group):
                yield f"It {verb} items to {group}, but none of them may decide in this inbox."


def said(short: Shortfall, able_to: str = "may decide in this inbox") -> str:
    people = f"{short.needed} {'people' if short.needed > 1 else 'person'}"
    source = "" if "" in short.groups else f" from {' and '.join(short.groups)}"
    able = f"only {short.able}" if short.able else "none"
    return f"This cannot be met: it needs {people}{source}, and {able} {able_to}."
