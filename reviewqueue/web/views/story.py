"""Everything that happened to one item, on one page."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from reviewqueue.audit.story import story_of
from reviewqueue.core import admission
from reviewqueue.core.access import Actor
from reviewqueue.items.content import shown_question
from reviewqueue.policies.context import ItemContext
from reviewqueue.web.guard import Who, allow
from reviewqueue.web.page_context import render_page
from reviewqueue.web.read_only import ReadOnly


@allow(Who.SIGNED_IN)
def story(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    item = ItemContext.load(actor, item_id).item
    admission.require_room_for(request, item)
    question = shown_question(item)
    context: dict[str, object] = {
        "item": item,
        "steps": story_of(actor, item),
        "question": question,
        "shown": ReadOnly.as_stored(item, question),
    }
    return render_page(request, actor, "history", "history/story.html", context)


urlpatterns = [path("items/<id:item_id>/story/", story, name="story")]
