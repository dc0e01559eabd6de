from django.urls import include, path, register_converter

from reviewqueue.web.views import (
    bulk,
    folds,
    handling,
    hooks,
    importing,
    inboxes,
    items,
    queue,
    remedies,
    rules,
    stream,
    undo,
)


class RowId:
    """Short enough for any database's integers."""

    regex = "[0-9]{1,18}"

    def to_python(self, value: str) -> int:
        return int(value)

    def to_url(self, value: int) -> str:
        return str(value)


register_converter(RowId, "id")

# These list their own routes.
_AREAS = (
    "action_views",
    "ag_ui",
    "changes",
    "cover",
    "examples",
    "groups",
    "history",
    "insights",
    "notifications",
    "policies",
    "privacy",
    "pushing",
    "reasons",
    "report",
    "slack",
    "story",
    "workflow",
    "working_hours",
)

urlpatterns = [
    path("", queue.queue, name="queue"),
    path("refresh/", queue.refresh, name="refresh"),
    path("stream/", stream.stream, name="stream"),
    path("suggestions/", queue.suggestions, name="suggestions"),
    path("views/", queue.save_view, name="save_view"),
    path("bulk/", bulk.decide_several, name="bulk"),
    path("undo/", undo.undo, name="undo"),
    path("send-again/", remedies.send_again, name="send_again"),
    path("items/<id:item_id>/", items.item, name="item"),
    path("items/<id:item_id>/payload/", items.payload, name="payload"),
    path("items/<id:item_id>/parts/<id:index>/folds/<id:fold>/", folds.contents, name="fold"),
    path("items/<id:item_id>/answer/", items.answer, name="answer"),
    path("items/<id:item_id>/preview/", items.preview, name="preview"),
    path("items/<id:item_id>/end/", items.end_thread, name="end_thread"),
    path("items/<id:item_id>/ask-again/", items.ask_again, name="ask_again"),
    path("items/<id:item_id>/handle/", handling.handle, name="handle"),
    path("items/<id:item_id>/remedy/", remedies.apply, name="remedy"),
    path("items/<id:item_id>/teach/", rules.teach, name="teach"),
    path("inboxes/", inboxes.index, name="inboxes"),
    path("inboxes/import/", importing.import_inboxes, name="import_inboxes"),
    path("inboxes/new/", inboxes.edit, name="add_inbox"),
    path("inboxes/<slug:slug>/", inboxes.edit, name="edit_inbox"),
    path("inboxes/<slug:slug>/pause/", inboxes.pause, name="pause_inbox"),
    path("inboxes/<slug:slug>/threads/", include("reviewqueue.web.views.threads.urls")),
    path("inboxes/<slug:slug>/remove/", inboxes.remove, name="remove_inbox"),
    path("inboxes/<slug:slug>/rules/", rules.index, name="rules"),
    path("inboxes/<slug:slug>/rules/export/", rules.export, name="export_rules"),
    path("inboxes/<slug:slug>/rules/import/", rules.import_all, name="import_rules"),
    path("inboxes/<slug:slug>/rules/<id:rule_id>/", rules.edit, name="edit_rule"),
    path("inboxes/<slug:slug>/rules/<id:rule_id>/remove/", rules.remove, name="remove_rule"),
    *(path("", include(f"reviewqueue.web.views.{area}")) for area in _AREAS),
    path("hooks/<id:inbox_id>/<str:secret>", hooks.hook, name="hook"),
]
