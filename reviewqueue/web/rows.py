"""The rows of the queue. Fifty of them are drawn for almost every page."""

from collections import defaultdict
from functools import cache, lru_cache
from typing import Any

from django.template import Context, Engine, Template
from django.utils import timezone
from django.utils.html import escape
from django.utils.safestring import SafeString

from reviewqueue.audit.wording import with_contradiction
from reviewqueue.items.queries import badges_of
from reviewqueue.models import Item
from reviewqueue.web import queries
from reviewqueue.web.page_context import PageContext
from reviewqueue.web.queue_params import ALL
from reviewqueue.web.tags import age, due, mood

Values = dict[str, Any]


def rows_of(
    ids: tuple[int, ...],
    page_context: PageContext,
    open_id: int | None,
    ticks: bool,
) -> list[SafeString]:
    params, badges = page_context.params, defaultdict(list)
    by_id = {inbox.pk: inbox for inbox in page_context.inboxes}
    for badge in badges_of(ids) if page_context.has_badges else ():
        badges[badge.item_id].append((badge.key, badge.value, badge.step, len(badge.step_names)))
    found, query = {}, escape(params.query)
    for row in queries.rows(ids):
        if (inbox := by_id.get(row["inbox_id"])) is None:
            continue
        names = [inbox.name] if params.inbox == ALL else []
        names += [row["graph"]] if row["graph"] != inbox.graph or not names else []
        due_at = row["due_at"] if row["status"] == Item.Status.OPEN else None
        found[row["id"]] = _drawn(
            id=SafeString(row["id"]),
            url=SafeString(f"/items/{row['id']}/?{query}"),
            current=row["id"] == open_id,
            ticks=ticks,
            headline=row["edited_headline"] or row["asked_headline"] or row["title"],
            is_action=row["asked_headline"] not in ("", row["title"]),
            summary=row["edited_summary"] or row["summary"],
            priority=row["priority"],
            age=age(row["asked_at"]),
            due=due(due_at) if due_at else "",
            tags=tuple(_tags(row)),
            badges=tuple(badges[row["id"]]),
            names=tuple(filter(None, names)),
        )
    return [found[pk] for pk in ids if pk in found]


@lru_cache(maxsize=1500)
def _drawn(**shown: object) -> SafeString:
    """Most rows are as they were a moment ago. All that a row shows is in the key."""
    return _template().render(Context(shown, use_l10n=False, use_tz=False))


@cache
def _template() -> Template:
    return Engine.get_default().get_template("queue/row.html")


def _tags(row: Values) -> list[tuple[str, str]]:
    """Each is a mood and its words."""
    now, tags = timezone.now(), []
    if row["status"] != Item.Status.OPEN:
        label = with_contradiction(str(Item.Status(row["status"]).label), row["contradicted"])
        tags.append(("bad" if row["contradicted"] else mood(row["status"]), label))
        if row["flagged"] and not row["contradicted"]:
            tags.append(("bad", "Needs attention"))
    else:
        if (row["needed"] or 0) > 1:
            tags.append(("", f"{row['given']} of {row['needed']} approvals"))
        if row["claimed_until"] and row["claimed_until"] > now:
            tags.append(("", f"Claimed by {row['claimer']}"))
        elif holder := row["assignee"] or row["group"]:
            tags.append(("", holder))
        if row["snoozed_until"] and row["snoozed_until"] > now:
            tags.append(("", "Snoozed"))
    if row["edited_headline"]:
        tags.append(("", "Edited"))
    repeat = "Copy" if row["copied"] else "Repeat" if row["repeat_of"] else "Already executed"
    return [*tags, ("warn", repeat)] if row["repeated"] else tags
