"""What a stored view left out of its page, when its fold is opened."""

from django.http import HttpRequest, HttpResponse
from django.utils.safestring import SafeString

from reviewqueue.core import admission
from reviewqueue.core.access import Actor
from reviewqueue.items.content import shown_question
from reviewqueue.lib.errors import Conflict
from reviewqueue.policies.context import ItemContext
from reviewqueue.web.arguments import Arguments
from reviewqueue.web.guard import Who, allow, is_htmx
from reviewqueue.web.page_context import render_page


@allow(Who.SIGNED_IN)
def contents(
    request: HttpRequest, actor: Actor, item_id: int, index: int, fold: int
) -> HttpResponse:
    item = ItemContext.load(actor, item_id).item
    admission.require_room_for(request, item)
    parts = Arguments.of(item, shown_question(item), None)
    bound = parts[index].bound if index < len(parts) else None
    folded = bound.draw().folds.contents if bound else []
    if request.GET.get("version") != item.version or fold >= len(folded):
        raise Conflict("This item has changed since the page was drawn. Reload it.")
    html = SafeString(folded[fold]())
    if is_htmx(request):
        return HttpResponse(html)
    return render_page(request, actor, "queue", "item/fold.html", {"item": item, "html": html})
