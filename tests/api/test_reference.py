from ninja import NinjaAPI


def test_the_reference_page_shows_every_call_and_field(client, db):
    document = client.get("/api/v1/openapi.json").json()
    fields = document["components"]["schemas"]["ItemOut"]["properties"]

    page = client.get("/api/v1/docs").content.decode()

    assert [path for path in document["paths"] if f" {path}</code>" not in page] == []
    assert [name for name in fields if f"<code>{name}</code>" not in page] == []


def test_the_document_is_built_once_since_anyone_may_ask_for_it(client, db, monkeypatch):
    document = client.get("/api/v1/openapi.json").json()
    monkeypatch.delattr(NinjaAPI, "get_openapi_schema")

    assert client.get("/api/v1/docs").status_code == 200
    assert client.get("/api/v1/openapi.json").json() == document
