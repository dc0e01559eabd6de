"""What a user's version is made of, for their form and for their ETag."""

from typing import Any

from inbox.accounts import users
from inbox.accounts.models import User
from reviewqueue.core.preconditions import Values
from reviewqueue.lib.errors import NotFound


def user(username: str, **_: Any) -> Values:
    try:
        return _values(users.find(username))
    except NotFound:
        return {}


def everyone(**_: Any) -> Values:
    return {each.username: _values(each) for each in User.objects.select_related("identity")}


def _values(found: User) -> Values:
    subject = found.identity.subject if hasattr(found, "identity") else None
    return {"Role": found.role, "Active": found.is_active, "Subject": subject, "Email": found.email}
