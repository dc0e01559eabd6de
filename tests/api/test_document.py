import json
from functools import reduce
from operator import getitem

import pytest

from tests.api.document import COMMITTED, broken_promises, refresh, served

ITEMS = ("paths", "/api/v1/items", "get")
SHAPES = ("components", "schemas")


def committed():
    return json.loads(COMMITTED.read_text(encoding="utf-8"))


def test_the_api_keeps_what_the_committed_document_promises():
    document = served()

    assert broken_promises(committed(), document) == []
    is_current = document == committed()
    assert is_current, "The API has grown. Run: .venv/bin/python -m tests.api.document"


def test_every_call_has_a_name_of_its_own():
    calls = [call for path in served()["paths"].values() for call in path.values()]

    assert len({call["operationId"] for call in calls}) == len(calls)


@pytest.mark.parametrize(
    ("place", "change", "said"),
    [
        (ITEMS[:2], lambda it: it.pop("get"), "GET /api/v1/items is gone"),
        ((*ITEMS, "parameters"), lambda it: it.pop(0), "query inbox is gone"),
        ((*ITEMS, "parameters", 0), lambda it: it.update(required=True), "inbox is now required"),
        ((*ITEMS, "responses"), lambda it: it.pop("503"), "503 is gone"),
        ((*SHAPES, "ChoiceOut", "properties"), lambda it: it.pop("tone"), "[] tone is gone"),
        ((*SHAPES, "ItemOut", "required"), lambda it: it.remove("id"), "id always present is gone"),
        ((*SHAPES, "RemedyIn", "properties", "remedy", "enum"), list.pop, "'close' is gone"),
        ((*SHAPES, "AnswerIn", "properties"), lambda it: it.pop("text"), "[] text is gone"),
        ((*SHAPES, "AnswerIn", "required"), lambda it: it.append("text"), "text is now required"),
    ],
)
def test_a_loss_is_named_and_cannot_be_refreshed_away(tmp_path, place, change, said):
    file, changed = tmp_path / "openapi.json", committed()
    file.write_bytes(COMMITTED.read_bytes())
    change(reduce(getitem, place, changed))

    assert said in refresh(file, changed)
    assert file.read_bytes() == COMMITTED.read_bytes()


def test_a_new_call_with_required_fields_is_taken_in(tmp_path):
    file, older = tmp_path / "openapi.json", committed()
    del older["paths"]["/api/v1/items/{item_id}/decision"]
    file.write_text(json.dumps(older))

    assert refresh(file, committed()) is None
    assert file.read_bytes() == COMMITTED.read_bytes()
