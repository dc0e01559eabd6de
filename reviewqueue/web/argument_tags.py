"""Template filters for a part's arguments, built in to every template."""

from django import template
from django.utils.safestring import SafeString

from reviewqueue.questions.model import Missing
from reviewqueue.web.answer_form import PartForm
from reviewqueue.web.arguments import Arguments

register = template.Library()


@register.filter
def of_part(arguments: list[Arguments], part: PartForm) -> Arguments:
    return arguments[part.index]


@register.filter
def as_edited(arguments: Arguments, part: PartForm) -> SafeString:
    if not (part.edits and part.fields) or part.fields.value is Missing.VALUE:
        return SafeString("")
    return arguments.preview(part.fields.value)
