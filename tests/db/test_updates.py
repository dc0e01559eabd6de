import pytest
from django.forms import model_to_dict
from django.utils import timezone

from reviewqueue.db import updates
from reviewqueue.models import Item
from reviewqueue.models.workflow import Badge


def test_only_the_named_fields_of_the_matching_rows_change(make_item):
    item, other, now = make_item(), make_item(), timezone.now()
    assert updates.update(Item, {"pk": item.pk, "status": Item.Status.FAILED}, note="no") == 0
    item.note, item.closed_at, item.jammed, item.title = "it's 100%s", now, True, "Not saved"
    updates.save(item, "note", "closed_at", "jammed")
    found = Item.objects.exclude(title="Not saved").order_by("pk")
    assert list(found.values_list("note", "closed_at", "jammed")) == [
        ("it's 100%s", now, True),
        (other.note, None, False),
    ]
    with pytest.raises(LookupError):
        updates.save(Item(pk=other.pk + 1), "note")


def test_an_inserted_row_is_stored_whole_and_knows_its_id(make_item):
    row = updates.insert(Badge(item=make_item(), key="it's", value="100%s"))
    assert model_to_dict(Badge.objects.get(pk=row.pk)) == model_to_dict(row)
