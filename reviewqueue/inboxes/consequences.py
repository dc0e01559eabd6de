"""What follows from removing a policy, rule, stage, channel or group, in sentences."""

from collections.abc import Callable

from reviewqueue.display.text import counted
from reviewqueue.items.content import QuestionParser
from reviewqueue.models import Channel, Group, Inbox, Item, Policy, Rule
from reviewqueue.policies import groups
from reviewqueue.policies.definition import definition_of
from reviewqueue.policies.preview import while_quick
from reviewqueue.policies.requirements import requirements_for
from reviewqueue.policies.summary import sentence
from reviewqueue.questions.stages import WaitingStage, stage_of

# Each item has to be read to be counted, so a long queue is counted only in part.
MOST_READ = 200


def of_policy(policy: Policy) -> list[str]:
    definition = definition_of(policy)
    covered = _count(
        policy.inbox,
        lambda item: any(each.policy == policy for each in requirements_for(item).applied),
    )
    follows = [sentence(definition), f"It applies to {covered}. Removing it takes effect at once."]
    if definition.requires_people:
        follows.append("Unless another policy asks for more, one reviewer can then decide alone.")
    return [*follows, "Its text stays in history."]


def of_rule(rule: Rule) -> list[str]:
    parser = QuestionParser.of(rule.inbox_id)
    read = _count(rule.inbox, lambda item: parser.rule_for(item.content.asked()) == rule.name)
    return [
        f"It provides the buttons of {read}.",
        "Such questions get the form of the next rule that matches, or else the one that the inbox "
        "detects. A policy that names this rule's action may no longer match them.",
        "Its text stays in history.",
    ]


def of_stage(inbox: Inbox, stage: WaitingStage) -> list[str]:
    def waits_there(item: Item) -> bool:
        asked_by = stage_of(item.content.asked())
        return asked_by is not None and asked_by.id == stage.id

    return [
        f"It has {_count(inbox, waits_there)}.",
        "Its open items are closed, and answers not yet sent are cancelled.",
        "Threads at this stage go on waiting on the deployment, and nobody is asked about them.",
    ]


def of_channel(channel: Channel) -> list[str]:
    follows = [
        f"It will no longer be told about items that are: {', '.join(channel.occasions.split())}."
    ]
    if waiting := channel.notices.count():
        follows.append(f"Its {counted(waiting, 'waiting notice')} will not be sent.")
    secrets = "URL and signing secret are" if channel.sealed_secret else "URL is"
    return [*follows, f"Its {secrets} deleted, and cannot be brought back."]


def of_group(group: Group) -> list[str]:
    assigned = Item.objects.filter(status=Item.Status.OPEN, handling__group=group).count()
    told = Channel.objects.filter(group=group, removed_at=None).select_related("inbox")
    return [
        f"It has {counted(len(groups.member_names(group)), 'member')}. They keep their rights.",
        f"It has {counted(assigned, 'open item')}. What is assigned to it becomes unassigned.",
        *(
            f"The channel “{each.name}” in “{each.inbox.name}” is told only about this group's "
            "items, so it will get no more notices."
            for each in told
            if each.inbox
        ),
    ]


def _count(inbox: Inbox, is_affected: Callable[[Item], bool]) -> str:
    open_items = inbox.items.filter(status=Item.Status.OPEN).order_by("-pk")
    newest = open_items.select_related("inbox", "thread", "content")[:MOST_READ]
    results = [is_affected(item) for item in while_quick(newest.iterator(20))]
    if (total := open_items.count()) > len(results):
        return f"{sum(results)} of the newest {len(results)} open items, out of {total:,}"
    return counted(sum(results), "open item")
