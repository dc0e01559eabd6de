import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviewqueue", "0002_search_index"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="BulkResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.UUIDField()),
                ("obstacle", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="OutdatedWords",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="reviewqueue.item",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="clock",
            name="claim_ends_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="decision",
            name="contradicted",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="decision",
            name="effects",
            field=models.TextField(default="[]"),
        ),
        migrations.AddField(
            model_name="decision",
            name="effects_content",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviewqueue.content",
            ),
        ),
        migrations.AddField(
            model_name="delivery",
            name="awaits_effects",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="delivery",
            name="effects_due_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="delivery",
            name="tool_calls",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="handling",
            name="kept_for",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="reviewqueue.group",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="contradicted",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="copied",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="flagged",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="itemcontent",
            name="open_tool_calls",
            field=models.TextField(default="[]"),
        ),
        migrations.AddField(
            model_name="itemcontent",
            name="warnings",
            field=models.TextField(default="[]"),
        ),
        migrations.AddField(
            model_name="sync",
            name="blocked",
            field=models.CharField(blank=True, default="", max_length=64),
        ),
        migrations.AddField(
            model_name="thread",
            name="blocked_by",
            field=models.CharField(blank=True, default="", max_length=32),
        ),
        migrations.AddField(
            model_name="thread",
            name="blocked_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="thread",
            name="blocked_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="thread",
            name="original_key",
            field=models.CharField(blank=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="thread",
            name="resumed_as",
            field=models.CharField(blank=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="thread",
            name="started_as",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("effects_due_at__isnull", False)),
                fields=["effects_due_at"],
                name="delivery_effects_due",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["fingerprint"], name="item_fingerprint"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("flagged", True)), fields=["inbox"], name="item_flagged"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("contradicted", True)),
                fields=["inbox"],
                name="item_contradicted",
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("blocked_since__isnull", False)),
                fields=["inbox", "blocked_by"],
                name="thread_blocked",
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                condition=models.Q(("resumed_as__gt", "")),
                fields=["inbox", "id"],
                name="thread_resumed",
            ),
        ),
        migrations.AddField(
            model_name="bulkresult",
            name="decision",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="bulk",
                to="reviewqueue.decision",
            ),
        ),
        migrations.AddField(
            model_name="bulkresult",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="reviewqueue.item"
            ),
        ),
        migrations.AddField(
            model_name="bulkresult",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="bulkresult",
            constraint=models.UniqueConstraint(
                fields=("user", "key", "item"), name="one_bulk_result"
            ),
        ),
    ]
