"""An item's badges: the values of its inbox's chosen keys."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.utils import timezone

from reviewqueue.core.locks import require_thread_lock
from reviewqueue.core.masks import masks_for
from reviewqueue.items import queries
from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.masking.detection import MASK
from reviewqueue.models import Badge, Item
from reviewqueue.questions.form import see
from reviewqueue.questions.wording import one_line
from reviewqueue.questions.workflow import Definition, parse_workflow

VALUE_LENGTH = 100
MAX_OPTIONS = 50


@dataclass(frozen=True)
class Filter:
    key: str
    options: list[tuple[str, str]]  # As it is in a URL, and the value alone.


def store(item: Item, state: JsonObject | None = None) -> None:
    """Takes each value from the thread's state, else the item's metadata, else its payload.

    With no state given, the item's present badges are used as the state.
    """
    require_thread_lock(item.thread_id)
    workflow = workflow_of(item.inbox_id)
    if item.erased_at or (state is not None and not workflow.badge_keys):
        return
    had = list(item.badges.values_list("key", "value", "steps"))
    masked: dict[str, str] = {}  # A last resort, so that a value comes back when its mask goes.
    if state is None:
        kept = {key: value for key, value, _ in had if item.inbox.source_kind.has_threads}
        masked = {key: value for key, value in kept.items() if MASK.search(value)}
        state = {key: value for key, value in kept.items() if key not in masked}
    payload = see(item.content.asked()).payload
    places = [
        state,
        json.loads(item.content.metadata.real()),
        payload if isinstance(payload, dict) else {},
    ]
    progress, wanted, masks = workflow.progress, [], masks_for(item.inbox)
    for key in workflow.badge_keys:
        if found := [each[key] for each in places if _is_plain(each.get(key))]:
            [value] = masks.hide({key: found[0]}).values()  # With its key, which a mask can go by.
        elif key in masked:
            value = masks.cover_again(masked[key])
        else:
            continue
        text = one_line(value if isinstance(value, str) else jsontext.dump(value), VALUE_LENGTH)
        on_bar = progress and key == progress.key and text in progress.steps
        wanted.append((key, text, jsontext.dump(progress.steps if progress and on_bar else [])))
    if wanted != had:
        item.badges.all().delete()
        Badge.objects.bulk_create(
            Badge(item=item, key=key, value=text, steps=steps) for key, text, steps in wanted
        )
        Item.objects.filter(pk=item.pk).update(changed_at=timezone.now())  # For open pages.


def filters(item_ids: Sequence[int], applied: Collection[str]) -> list[Filter]:
    """With the badges of those items as options."""
    pairs = [each.partition("=")[::2] for each in applied]
    stored = queries.badges_of(tuple(item_ids)) if item_ids else []
    values: dict[str, list[str]] = {}
    for key, value in dict.fromkeys([*pairs, *((each.key, each.value) for each in stored)]):
        values.setdefault(key, []).append(value)
    return [
        Filter(key, [(f"{key}={value}", value) for value in sorted(values[key][:MAX_OPTIONS])])
        for key in sorted(values)
    ]


def _is_plain(value: Json) -> bool:
    return bool(value.strip()) if isinstance(value, str) else isinstance(value, int | float)


def workflow_of(inbox_id: int) -> Definition:
    return _parsed(next(iter(queries.workflow_definition(inbox_id)), "{}"))


@lru_cache(maxsize=256)
def _parsed(text: str) -> Definition:
    return parse_workflow(json.loads(text))
