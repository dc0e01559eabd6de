"""Common kinds of action, such as an edit or an email, each shown as what it is."""

from reviewqueue.actions.binding import ActionMapping, BoundView, view_for, views_for
from reviewqueue.actions.model import Role, View
from reviewqueue.actions.views import VIEWS

__all__ = ["VIEWS", "ActionMapping", "BoundView", "Role", "View", "view_for", "views_for"]
