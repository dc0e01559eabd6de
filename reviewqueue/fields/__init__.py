"""Form fields for any JSON value, for people who have never seen JSON.

A schema is read into shapes, `layout` picks a field for each part of the value, and the fields read
the post. A field whose text comes back as it was drawn gives its original value, never a re-read
one, so an untouched form changes nothing.
"""

from reviewqueue.fields.form import ValueForm
from reviewqueue.fields.free import FreeForm

__all__ = ["FreeForm", "ValueForm"]
