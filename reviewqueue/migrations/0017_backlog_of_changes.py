import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviewqueue", "0016_limits_on_pushes"),
    ]

    operations = [
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("rules", "Applying the rules"),
                            ("views", "Redrawing actions"),
                            ("policies", "Applying the policies"),
                            ("badges", "Updating badges"),
                            ("masks", "Updating masks"),
                            ("move", "Taking in items from another inbox"),
                            ("close", "Closing items"),
                            ("upgrade", "Updating items after an upgrade"),
                        ],
                        max_length=16,
                    ),
                ),
                ("total", models.PositiveIntegerField(default=0)),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(max_length=200)),
                ("via", models.CharField(max_length=16)),
                ("user_id", models.BigIntegerField(null=True)),
                (
                    "inbox",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviewqueue.inbox",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PendingItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("failed_at", models.DateTimeField(null=True)),
                (
                    "change",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="pending",
                        to="reviewqueue.change",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pending",
                        to="reviewqueue.item",
                    ),
                ),
            ],
        ),
        migrations.RunSQL(
            [
                """
                INSERT INTO reviewqueue_change (inbox_id, kind, total, made_at, actor, via)
                SELECT item.inbox_id, 'upgrade', COUNT(*), CURRENT_TIMESTAMP, '(worker)', 'worker'
                FROM reviewqueue_outdatedwords words
                JOIN reviewqueue_item item ON item.id = words.item_id
                GROUP BY item.inbox_id
                """,
                """
                INSERT INTO reviewqueue_pendingitem (change_id, item_id)
                SELECT made.id, item.id
                FROM reviewqueue_outdatedwords words
                JOIN reviewqueue_item item ON item.id = words.item_id
                JOIN reviewqueue_change made ON made.inbox_id = item.inbox_id
                """,
            ],
            migrations.RunSQL.noop,
        ),
        migrations.DeleteModel(
            name="OutdatedWords",
        ),
    ]
