from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("reviewqueue", "0003_effects_and_warnings")]

    operations = [
        # A thread is read only when it changes, and these have no warnings or cause stored.
        migrations.RunSQL(
            "UPDATE reviewqueue_thread SET stamp = '' WHERE stamp LIKE 'interrupted%'",
            migrations.RunSQL.noop,
        ),
        # A worker adds the other spellings of their amounts and codes.
        migrations.RunSQL(
            "INSERT INTO reviewqueue_outdatedwords (item_id) SELECT item_id FROM reviewqueue_words",
            migrations.RunSQL.noop,
        ),
    ]
