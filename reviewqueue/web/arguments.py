"""A part's arguments on a page: in the view of their action, or else plain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from django.urls import reverse
from django.utils.functional import cached_property
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from reviewqueue.actions import BoundView, view_for
from reviewqueue.actions.folds import fill_folds
from reviewqueue.actions.hosts import MAX_NOTES
from reviewqueue.actions.limits import affordable
from reviewqueue.core.masks import masks_of
from reviewqueue.display import render_value
from reviewqueue.items.action_views import StoredView, look_alike_masks, stored_views, used_in
from reviewqueue.lib.jsontext import Json
from reviewqueue.models import Item
from reviewqueue.questions.model import Part, Question

_FETCH = (
    '<a class="action-aside" href="{0}" target="_blank" hx-get="{0}" hx-target="this"'
    ' hx-trigger="click, toggle once from:closest details" hx-swap="outerHTML"'
    ' hx-sync="this:drop" hx-push-url="false">Load this</a>'
)


@dataclass
class Arguments:
    item: Item
    index: int
    part: Part
    stored: StoredView | None
    as_stored: bool  # False once they are revealed or edited.
    affordable: Callable[[], set[int]] = set  # Asked only where no view is stored.
    look_alikes: Sequence[str] = ()  # The masks of addresses that are not plain ASCII.

    @classmethod
    def of(cls, item: Item, question: Question, stored: Question | None) -> list["Arguments"]:
        """`stored` is the item's own question, where `question` may share its parts."""
        views = stored_views(item)
        as_stored = stored is not None and question.parts is stored.parts
        may_draw = cache(lambda: affordable([part.args for part in question.parts]))
        odd = look_alike_masks(masks_of(item)) if item.inbox.masking else []
        return [
            cls(item, index, part, views.get(index), as_stored, may_draw, odd)
            for index, part in enumerate(question.parts)
        ]

    @cached_property
    def bound(self) -> BoundView | None:
        return self._bind(self.part.args)

    @property
    def html(self) -> SafeString:
        return self.mask_notes + self._drawn()

    @cached_property
    def mask_notes(self) -> SafeString:
        return self._notes(self.part.args)

    def preview(self, edited: Json) -> SafeString:
        bound = self._bind(edited) if self.bound else None
        return self._notes(edited) + SafeString(bound.preview() if bound else "")

    def _notes(self, args: Json) -> SafeString:
        """Neither the character nor its place is given, since they are part of the value."""
        masks = used_in(args, self.look_alikes)
        notes = [f"The address behind {mask} is not plain ASCII." for mask in masks[:MAX_NOTES]]
        if more := len(masks) - len(notes):
            notes.append(f"The same holds for {more:,} more.")
        return format_html_join("", '<p class="action-note of-mask">{}</p>', zip(notes))

    def _drawn(self) -> SafeString:
        if self.stored and self.as_stored:
            return SafeString(fill_folds(self.stored.html, self._link))
        if self.bound:
            return SafeString(self.bound.draw().whole)
        return format_html('<div class="values">{}</div>', render_value(self.part.args))

    def _bind(self, args: Json) -> BoundView | None:
        if not (isinstance(args, dict) and (self.stored or self.index in self.affordable())):
            return None
        return view_for(self.part.name, args, [self.stored.mapping] if self.stored else [])

    def _link(self, fold: int) -> str:
        path = reverse("fold", args=[self.item.pk, self.index, fold])
        return format_html(_FETCH, f"{path}?version={self.item.version}")
