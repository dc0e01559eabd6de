from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

_ADD = "INSERT INTO reviewqueue_words_fts (rowid, text) VALUES (new.item_id, new.text);"
_DROP = "INSERT INTO reviewqueue_words_fts (reviewqueue_words_fts, rowid, text) VALUES ('delete', old.item_id, old.text);"
STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE reviewqueue_words_fts USING fts5(text, content=reviewqueue_words, content_rowid=item_id, tokenize=ascii, detail=none)",
        f"CREATE TRIGGER words_added AFTER INSERT ON reviewqueue_words BEGIN {_ADD} END",
        f"CREATE TRIGGER words_changed AFTER UPDATE ON reviewqueue_words BEGIN {_DROP} {_ADD} END",
        f"CREATE TRIGGER words_dropped AFTER DELETE ON reviewqueue_words BEGIN {_DROP} END",
    ],
    "postgresql": [
        "CREATE INDEX words_index ON reviewqueue_words USING gin (array_to_tsvector(string_to_array(text, ' ')))"
    ],
}


def create_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("reviewqueue", "0001_initial")]
    operations = [migrations.RunPython(create_index)]
