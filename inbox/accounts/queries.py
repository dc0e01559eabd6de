"""The queries that every page runs."""

from datetime import datetime

from django.contrib.sessions.models import Session
from django.db.models import QuerySet

from inbox.accounts.models import User
from reviewqueue.db.compiled import compiled_once


@compiled_once
def user(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id)


@compiled_once
def session_data(key: str, now: datetime) -> QuerySet[Session, str]:
    live = Session.objects.filter(session_key=key, expire_date__gt=now)
    return live.values_list("session_data", flat=True)
