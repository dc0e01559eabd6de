"""The query that every page runs."""

from django.db.models import QuerySet

from inbox.accounts.models import User
from reviewqueue.db.compiled import compiled_once


@compiled_once
def user(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id)
