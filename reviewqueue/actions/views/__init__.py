"""The table of views, by id."""

from reviewqueue.actions.views import file_edit, file_write, http, message, plan, shell, sql

VIEWS = {
    view.id: view
    for view in (
        file_edit.VIEW,
        file_write.VIEW,
        shell.VIEW,
        sql.VIEW,
        message.VIEW,
        http.VIEW,
        plan.VIEW,
    )
}
