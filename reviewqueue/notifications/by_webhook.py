"""News as a signed Standard Webhooks message."""

from dataclasses import asdict

from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid
from reviewqueue.notifications.failures import NotSent, without_url
from reviewqueue.notifications.news import News
from reviewqueue.sources import addresses, callback_signing
from reviewqueue.sources.base import SourceError, Target, Unavailable


def clean(typed: str) -> str:
    try:
        return addresses.clean_endpoint(typed)
    except addresses.BadAddress as error:
        raise Invalid(str(error), "url") from None


def send(url: str, secret: str, news: News) -> None:
    body = jsontext.dump(_body(news))
    try:
        callback_signing.post(Target(url), [secret], f"msg_{news.key.hex}", body)
    except SourceError as error:
        retry_after = error.retry_after if isinstance(error, Unavailable) else 0
        raise NotSent(without_url(url, str(error)), retry_after) from None


def _body(news: News) -> dict[str, object]:
    items = [
        {
            "id": entry.item_id,
            "occasions": entry.occasions,
            "status": entry.status,
            "title": entry.title,
            "headline": entry.headline,
            "summary": entry.summary,
            "assignee": entry.assignee,
            "group": entry.group,
            "url": entry.url,
        }
        | ({"contradicted": True} if entry.contradicted else {})
        | ({"decision": asdict(entry.decided)} if entry.decided else {})
        for entry in news.entries
    ]
    return {
        "type": "notification.test" if news.is_test else "notification.items",
        "timestamp": news.made_at.isoformat(),
        "data": {"inbox": news.inbox and news.inbox.slug, "total": news.total, "items": items},
    }
