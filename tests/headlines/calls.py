"""Payloads as LangChain's middleware writes them."""

from reviewqueue.actions.headlines import STOCK_DESCRIPTION
from reviewqueue.models import Item


def calls(*named, description=None):
    def request(name, args):
        stock = f"{STOCK_DESCRIPTION}\n\nTool: {name}\nArgs: {args}"
        return {"name": name, "args": args, "description": description or stock}

    allowed = ["approve", "edit", "reject"]
    return {
        "action_requests": [request(*each) for each in named],
        "review_configs": [{"action_name": n, "allowed_decisions": allowed} for n, _ in named],
    }


def fresh(item):
    return Item.objects.select_related("inbox", "content").get(pk=item.pk)
