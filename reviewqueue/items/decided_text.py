"""The masked text that is derived from an item's decisions: what History lists and finds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reviewqueue.core.masks import masks_of
from reviewqueue.items import search
from reviewqueue.lib import jsontext
from reviewqueue.masking.masks import Masks
from reviewqueue.models import DecidedPart, Decision, Item
from reviewqueue.questions.wording import one_line, shown


@dataclass(frozen=True)
class DecidedText:
    summary: str = ""  # Blank when it sends the arguments as they were asked.
    words: str = ""

    @classmethod
    def of(cls, content: Mapping[str, Any], masks: Masks) -> "DecidedText":
        """From a decision's contents."""
        answers = content.get("answers", [])
        entered = [
            each[key] for each in answers for key in ("args", "text", "value") if key in each
        ]
        reason = content.get("reason", "")
        if not (entered or reason):
            return NOTHING
        words = search.words_of([masks.cover(entered), masks.cover_typed(reason)])
        parts = zip(content["question"]["parts"], answers, strict=False)
        edits = [(part["args"], each["args"]) for part, each in parts if each.get("args")]
        return cls(_summary(masks.cover(edits)), words)

    def make_searchable(self, item: Item) -> None:
        if self.words:
            search.add_words(item, self.words)


NOTHING = DecidedText()


def refresh(item: Item) -> None:
    """After the item's own words were stored afresh, perhaps under other masks."""
    masks = masks_of(item)
    for decision in Decision.objects.filter(item=item).select_related("content"):
        content = decision.content.read()
        text = DecidedText.of(content, masks)
        text.make_searchable(item)
        if text.summary != decision.summary:
            Decision.objects.filter(pk=decision.pk).update(summary=text.summary)
        names = [part["name"] for part in content["question"]["parts"]] if content else []
        parts = list(decision.parts.order_by("position"))
        for part, name in zip(parts, names, strict=False):
            part.action = jsontext.storable(masks.cover(name), 100)
        DecidedPart.objects.bulk_update(parts, ["action"], batch_size=200)


def _summary(edits: list[tuple[dict[str, Any], dict[str, Any]]]) -> str:
    """The changed values first. The description is left out: it may quote the old ones."""
    changed = [f"{name}: {_short(value)}" for _, edit in edits for name, value in edit.items()]
    kept = [
        _short(value)
        for args, edit in edits
        for name, value in args.items()
        if name not in edit and isinstance(value, str | int | float) and not isinstance(value, bool)
    ]
    return jsontext.storable(one_line(" · ".join([*changed, *kept][:12]), 200), 200)


def _short(value: Any) -> str:
    return one_line(value, 80) if isinstance(value, str) else shown(value, 80)
