def test_the_reference_page_shows_every_call_and_field(client, db):
    document = client.get("/api/v1/openapi.json").json()
    fields = document["components"]["schemas"]["ItemOut"]["properties"]

    page = client.get("/api/v1/docs").content.decode()

    assert [path for path in document["paths"] if f" {path}</code>" not in page] == []
    assert [name for name in fields if f"<code>{name}</code>" not in page] == []
