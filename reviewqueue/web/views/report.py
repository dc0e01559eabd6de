"""The oversight report for a period, as a download."""

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.urls import path

from reviewqueue.core.access import Actor
from reviewqueue.insights.report.document import Report
from reviewqueue.lib.errors import Invalid
from reviewqueue.web.downloads import download
from reviewqueue.web.guard import Who, allow
from reviewqueue.web.page_context import render_page
from reviewqueue.web.views.history import DAY, inbox_field


class ReportForm(forms.Form):
    inbox = forms.ChoiceField(required=False)
    since = forms.DateField(required=False, label="From (UTC)", widget=DAY)
    until = forms.DateField(required=False, label="To (UTC)", widget=DAY)

    def __init__(self, given: QueryDict, actor: Actor) -> None:
        super().__init__(given, label_suffix="")
        self.fields["inbox"] = inbox_field(actor, "All inboxes")


@allow(Who.AUDITORS)
def report(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _page(request, actor, ReportForm(request.GET, actor))


@allow(Who.AUDITORS)
def export_report(request: HttpRequest, actor: Actor) -> HttpResponseBase:
    form = ReportForm(request.GET, actor)
    if form.is_valid():
        given = form.cleaned_data
        try:
            made = Report(actor, given["inbox"], given["since"], given["until"])
        except Invalid as invalid:
            form.add_error("since", str(invalid))
        else:
            words = ("oversight-report", made.slug, made.since, made.scope.period.end.date())
            name = "-".join(str(each) for each in words if each)
            return download(request, made.chunks(), f"{name}.html", "text/html; charset=utf-8")
    response = _page(request, actor, form)
    response.status_code = 400
    return response


def _page(request: HttpRequest, actor: Actor, form: ReportForm) -> HttpResponse:
    return render_page(request, actor, "history", "history/report.html", {"form": form})


urlpatterns = [
    path("history/report/", report, name="report"),
    path("history/report/export/", export_report, name="export_report"),
]
