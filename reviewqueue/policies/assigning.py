"""People assign items, one or many. An item for someone who is away goes on to their delegate."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.db.models import Q, QuerySet

from reviewqueue.core import people
from reviewqueue.core.access import Actor, ItemAccess, deciders, require_admin
from reviewqueue.core.transactions import write_transaction
from reviewqueue.items import triage
from reviewqueue.lib.errors import Conflict, Invalid, Refused
from reviewqueue.models import Absence, Group, Handling, Inbox, Item
from reviewqueue.policies import enforce
from reviewqueue.questions.wording import shown

MOST = 200  # To list on a page, or to name in a call.


@dataclass
class Reassigned:
    done: list[int] = field(default_factory=list)
    skipped: dict[int, str] = field(default_factory=dict)  # Each with the cause.


@write_transaction()
def assign(actor: Actor, item_id: int, username: str = "", group_name: str = "") -> None:
    """To nobody, when both names are blank."""
    item = triage.open_and_locked(actor, item_id)
    able = {person.username: person for person in deciders(item.inbox)}
    groups = {group.name: group for group in Group.objects.filter(members__in=able.values())}
    if username and username not in able:
        raise Invalid(
            f"{username!r} cannot decide in this inbox, so it cannot be assigned to them."
        )
    if group_name and group_name not in groups:
        raise Invalid(f"No group {group_name!r} has anyone who can decide in this inbox.")
    triage.set_assignee(actor, item, able.get(username), groups.get(group_name))
    if Absence.objects.current().filter(user__username=username).exists():
        enforce.review(ItemAccess.load(actor, item_id).item)


def reassign(
    actor: Actor, items: Mapping[int, str], username: str = "", group_name: str = ""
) -> Reassigned:
    """`items` maps each id to the `holder` that was seen, or to a blank to skip that check."""
    require_admin(actor)
    username = username and people.find_decider(username, "to_user").username
    group_name = group_name and _group(group_name, "to_group").name
    result = Reassigned()
    for item_id, seen in items.items():
        try:
            with write_transaction():
                if seen and seen != holder(ItemAccess.load(actor, item_id).locked().item):
                    raise Conflict("It has been reassigned since it was listed.")
                assign(actor, item_id, username, group_name)
        except Refused as refusal:
            result.skipped[item_id] = str(refusal)
        else:
            result.done.append(item_id)
    return result


def held_by(username: str = "", group_name: str = "", inbox: Inbox | None = None) -> QuerySet[Item]:
    """Open items, oldest first. A person's include those that are covered for them."""
    rows = Handling.objects.all()
    if username:
        user = people.find_user(username, "from_user")
        rows = rows.filter(Q(assignee=user) | Q(covering_for=user))
    if group_name:
        rows = rows.filter(group=_group(group_name, "from_group"))
    items = open_items().filter(handling__in=rows)
    return items.filter(inbox=inbox) if inbox else items


def open_items() -> QuerySet[Item]:
    related = ("inbox", "handling__assignee", "handling__group", "handling__covering_for")
    return Item.objects.filter(status=Item.Status.OPEN).select_related(*related).order_by("pk")


def holder(item: Item) -> str:
    handling = triage.of(item)
    return f"{handling.assignee_id or 0}-{handling.group_id or 0}"


def _group(name: str, field: str) -> Group:
    if (group := people.group_named(name)) is None:
        raise Invalid(f"There is no group {shown(name)}.", field)
    return group
