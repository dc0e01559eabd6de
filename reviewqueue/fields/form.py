"""The fields for one value, to be placed inside a page's own form."""

from collections.abc import Mapping

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from reviewqueue.fields.entered import labels_of
from reviewqueue.fields.field import RESHAPE
from reviewqueue.fields.layout import lay_out
from reviewqueue.lib.jsontext import Json
from reviewqueue.questions.model import Missing


class ValueForm:
    """Edits `initial`, or fills in a new value for `schema`. It does not validate the schema.

    `value` is missing while any field is unreadable or unanswered. Unanswered fields are pointed
    out only once `is_valid` has been asked, so that a panel nobody chose does not complain.
    """

    def __init__(
        self,
        prefix: str,
        *,
        schema: Json = None,
        initial: Json | Missing = Missing.VALUE,
        posted: Mapping[str, str] | None = None,
    ) -> None:
        self._root = lay_out(f"{prefix}-f", schema, initial)
        self._root.read(posted or {})
        self._fields = list(self._root.walk())
        self._may_complain = posted is not None and RESHAPE not in posted
        self.changed = any(field.touched for field in self._fields)
        self._complete = not any(field.errors or field.unanswered() for field in self._fields)
        self.value = self._root.value if self._complete else Missing.VALUE

    @property
    def is_valid(self) -> bool:
        if self._may_complain:
            for field in self._fields:
                if not field.errors and field.unanswered():
                    field.errors.append(field.unanswered())
        return self._complete and not any(field.errors for field in self._fields)

    def add_error(self, path: tuple[str | int, ...], message: str) -> None:
        errors = self._root.nearest(path).errors
        if message not in errors:
            errors.append(message)

    @property
    def html(self) -> SafeString:
        rows = self._root.bare_html()
        context = {"rows": rows, "name": self._root.name, "labels": labels_of(self._fields)}
        return mark_safe(render_to_string("fields/form.html", context))
