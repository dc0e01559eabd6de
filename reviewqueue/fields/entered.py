"""What a post had entered, in words, for when the fields that it came from cannot be drawn again.

Fields are named, and options posted, by position. So each form also posts what those stood for.
"""

from collections.abc import Iterable, Iterator, Mapping

from pydantic import TypeAdapter, ValidationError

from reviewqueue.fields.controls import PickField, TypedField
from reviewqueue.fields.field import Field
from reviewqueue.fields.text import plain_newlines
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid

LABELS = "-labels"  # How the name of the hidden input ends.
LONGEST_LABEL = 200
DAMAGED = "The form came back damaged. Reload the page and try again."

# By a field's name: its label, a digest of what it held at first, and its options' labels.
_Labels = TypeAdapter(dict[str, tuple[str, str, list[str]]])


def labels_of(fields: Iterable[Field]) -> str:
    labels = {
        field.name: (
            jsontext.storable(field.label, LONGEST_LABEL),
            _digest(field.original_text),
            [jsontext.storable(each, LONGEST_LABEL) for each in getattr(field, "labels", [])],
        )
        for field in fields
        if isinstance(field, TypedField | PickField)
    }
    return _Labels.dump_json(labels).decode()


def entered(posted: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The label and the text of each field that was changed."""
    for labels in (value for name, value in posted.items() if name.endswith(LABELS)):
        try:
            fields = _Labels.validate_json(labels)
        except ValidationError:
            raise Invalid(DAMAGED) from None
        for name, (label, original, options) in fields.items():
            text = plain_newlines(posted.get(name, ""))
            if name in posted and _digest(text) != original:
                yield label, {str(n): each for n, each in enumerate(options)}.get(text, text)


def _digest(text: str) -> str:
    return jsontext.digest(text)[:8]
