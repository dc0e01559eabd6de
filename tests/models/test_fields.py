"""Each text field says whether it is erasable, and one that holds real values cannot be shown."""

import json

import pytest
from django.core import serializers
from django.core.checks import run_checks
from django.db import models
from django.http import HttpResponse, JsonResponse
from django.template import Context, Template
from django.test.utils import isolate_apps
from django.utils.html import format_html

from reviewqueue.masking.unmasked import UnmaskedError
from reviewqueue.models import Item
from reviewqueue.models.checks import erasure_errors
from reviewqueue.models.fields import erasable, permanent
from tests.privacy.planted import EMAIL, PAYLOAD, leaks
from tests.rig.cast import change_status


@isolate_apps("reviewqueue")
def test_a_text_field_that_says_neither_is_refused():
    class Remark(models.Model):
        kind = permanent(models.CharField(max_length=9))
        text = models.TextField()
        extra = models.JSONField()

        class Meta:
            app_label = "reviewqueue"

    found = [(error.id, error.obj.name) for error in erasure_errors(Remark)]

    assert found == [("reviewqueue.E001", "text"), ("reviewqueue.E001", "extra")]


@isolate_apps("reviewqueue")
def test_an_erasable_field_that_no_item_leads_to_is_refused():
    class Remark(models.Model):
        text = erasable(models.TextField())

        class Meta:
            app_label = "reviewqueue"

    assert [error.id for error in erasure_errors(Remark)] == ["reviewqueue.E002"]


def test_djangos_checks_pass_until_a_field_stops_saying(monkeypatch):
    assert run_checks(tags=["models"]) == []

    monkeypatch.delattr(Item._meta.get_field("title"), "on_erase")

    assert [error.id for error in run_checks(tags=["models"])] == ["reviewqueue.E001"]


@pytest.fixture
def noted(make_item):
    change_status(item := make_item(PAYLOAD), Item.Status.SUPERSEDED, EMAIL)
    return item


@pytest.mark.parametrize(
    "show",
    [
        lambda text: Template("{{ text }}").render(Context({"text": text})),
        lambda text: Template("{{ text|safe }}").render(Context({"text": text})),
        lambda text: Template("{{ text|visible }}").render(Context({"text": text})),
        lambda text: format_html("<p>{}</p>", text),
        lambda text: f"It failed: {text}",
        lambda text: JsonResponse({"note": text}),
        HttpResponse,
        json.dumps,
    ],
)
def test_unmasked_text_cannot_be_shown_however_it_was_read(noted, show):
    stored = Item.objects.filter(pk=noted.pk)
    latest = stored.aggregate(note=models.Max("note"))["note"]

    for text in (noted.note, stored.get().note, stored.values_list("note")[0][0], latest):
        assert text.real() == EMAIL
        with pytest.raises((UnmaskedError, TypeError, AttributeError)):
            show(text)


def test_a_template_cannot_unwrap_it(noted):
    page = Template("{{ item.note.real }} {{ item.content.asked.payload }} {{ listed }}")

    assert not leaks(page.render(Context({"item": noted, "listed": [noted.note]})))


def test_a_dump_of_the_database_holds_the_real_text(make_item):
    change_status(item := make_item(), "superseded", EMAIL)
    [loaded] = serializers.deserialize("json", serializers.serialize("json", [item]))
    assert loaded.object.note.real() == EMAIL
