import uuid

import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Content",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("salt", models.CharField(blank=True, max_length=32)),
                ("text", models.TextField(blank=True)),
                ("digest", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Inbox",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(db_index=False)),
                ("name", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("langgraph", "LangGraph server"),
                            ("push", "Pushed questions"),
                            ("ag_ui", "AG-UI endpoint"),
                        ],
                        default="langgraph",
                        max_length=16,
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=500)),
                ("deployment", models.CharField(max_length=500)),
                ("graph", models.CharField(blank=True, max_length=200)),
                ("sealed_credentials", models.TextField(blank=True)),
                ("sealed_hook_secret", models.TextField(blank=True)),
                ("callback_url", models.CharField(blank=True, max_length=500)),
                ("callback_body", models.TextField(blank=True)),
                ("callback_end_body", models.TextField(blank=True)),
                ("callback_deduplicates", models.BooleanField(null=True)),
                ("sealed_signing_secrets", models.TextField(blank=True)),
                ("paused", models.BooleanField(default=False)),
                ("send_strings", models.BooleanField(default=False)),
                ("reviewers_may_end", models.BooleanField(default=True)),
                ("undo_seconds", models.PositiveSmallIntegerField(default=3)),
                ("masking", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("removed_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("removed_at", None)),
                        fields=("slug",),
                        name="one_inbox_per_slug",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("removed_at", None)),
                        fields=("deployment", "graph"),
                        name="one_inbox_per_target",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("undo_seconds__lte", 60)), name="undo_is_short"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="AuditHead",
            fields=[
                (
                    "id",
                    models.PositiveSmallIntegerField(default=1, primary_key=True, serialize=False),
                ),
                ("sequence", models.PositiveBigIntegerField(default=0)),
                ("hash", models.CharField(blank=True, max_length=64)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_audit_head")
                ],
            },
        ),
        migrations.CreateModel(
            name="Group",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                (
                    "members",
                    models.ManyToManyField(
                        related_name="review_groups", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(
                        django.db.models.functions.text.Lower("name"), name="one_group_per_name"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("worker", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Residue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SavedView",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                ("query", models.TextField()),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("user", "name"), name="one_view_per_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("inbox_id", models.BigIntegerField()),
                ("status", models.CharField(max_length=16)),
                ("assignee_id", models.BigIntegerField()),
                ("group_id", models.BigIntegerField()),
                ("change", models.IntegerField()),
                ("folded", models.BooleanField(db_default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Hint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "inbox",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hints",
                        to="reviewqueue.inbox",
                    ),
                ),
                ("thread_key", models.CharField(max_length=200)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("failure", models.TextField(blank=True)),
                ("failing_since", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("inbox", "thread_key"), name="one_hint_per_thread"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "inbox",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="reviewqueue.inbox",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("reviewer", "Reviewer"), ("agent", "Agent")],
                        default="reviewer",
                        max_length=16,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("inbox", "user"), name="one_membership")
                ],
            },
        ),
        migrations.CreateModel(
            name="OldId",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "inbox",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="old_ids",
                        to="reviewqueue.inbox",
                    ),
                ),
                ("key", models.CharField(max_length=300, unique=True)),
            ],
        ),
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "inbox",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="policies",
                        to="reviewqueue.inbox",
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("version", models.PositiveIntegerField(default=1)),
                ("definition", models.TextField()),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("inbox", "name"), name="one_policy_per_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Privacy",
            fields=[
                (
                    "inbox",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="privacy",
                        serialize=False,
                        to="reviewqueue.inbox",
                    ),
                ),
                ("allow_reveal", models.BooleanField(default=True)),
                ("retention_days", models.PositiveIntegerField(null=True)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("retention_days__gte", 1)),
                        name="retention_is_a_day_or_more",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "inbox",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rules",
                        to="reviewqueue.inbox",
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("definition", models.TextField()),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("inbox", "name"), name="one_rule_per_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="StartedRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "inbox",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviewqueue.inbox",
                    ),
                ),
                ("thread_key", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("finished", "Finished"),
                            ("not_sent", "Not sent"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("actor", models.CharField(max_length=200)),
                (
                    "request",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviewqueue.content",
                    ),
                ),
                (
                    "outcome",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviewqueue.content",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("heard_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status", "not_sent"), _negated=True),
                        fields=("inbox", "thread_key"),
                        name="one_start_per_thread",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Sync",
            fields=[
                ("lease", models.UUIDField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "inbox",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="sync",
                        serialize=False,
                        to="reviewqueue.inbox",
                    ),
                ),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sweep_due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("newest", models.TextField(default="{}")),
                ("watched_at", models.DateTimeField(null=True)),
                ("synced_at", models.DateTimeField(null=True)),
                ("failure", models.TextField(blank=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("backlog", models.PositiveIntegerField(default=0)),
                ("backlog_read", models.PositiveIntegerField(default=0)),
                ("failing_since", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Thread",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("lease", models.UUIDField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "inbox",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="threads",
                        to="reviewqueue.inbox",
                    ),
                ),
                ("deployment", models.CharField(max_length=500)),
                ("key", models.CharField(max_length=200)),
                ("graph", models.CharField(blank=True, db_index=True, max_length=200)),
                ("assistant", models.CharField(blank=True, max_length=200)),
                ("stamp", models.CharField(blank=True, max_length=100)),
                ("revision", models.PositiveBigIntegerField(default=0)),
                ("finished_steps", models.TextField(default="[]")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("key", "deployment"), name="one_row_per_thread")
                ],
            },
        ),
        migrations.CreateModel(
            name="Workflow",
            fields=[
                (
                    "inbox",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="workflow",
                        serialize=False,
                        to="reviewqueue.inbox",
                    ),
                ),
                ("definition", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("lease", models.UUIDField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "inbox",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="channels",
                        to="reviewqueue.inbox",
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                (
                    "kind",
                    models.CharField(
                        choices=[("apprise", "Email or chat"), ("webhook", "Signed webhook")],
                        max_length=16,
                    ),
                ),
                ("scheme", models.CharField(max_length=32)),
                ("sealed_url", models.TextField()),
                ("sealed_secret", models.TextField(blank=True)),
                ("occasions", models.CharField(max_length=100)),
                ("only_assigned", models.BooleanField(default=False)),
                (
                    "assignee",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviewqueue.group",
                    ),
                ),
                ("removed_at", models.DateTimeField(null=True)),
                ("sent_at", models.DateTimeField(null=True)),
                ("failure", models.TextField(blank=True)),
                ("given_up_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("removed_at", None)),
                        fields=("inbox", "name"),
                        name="one_channel_per_name",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "inbox",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="items",
                        to="reviewqueue.inbox",
                    ),
                ),
                (
                    "thread",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="items",
                        to="reviewqueue.thread",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("decided", "Decided"),
                            ("delivered", "Delivered"),
                            ("superseded", "Superseded"),
                            ("dismissed", "Dismissed"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                        ],
                        default="open",
                        max_length=16,
                    ),
                ),
                ("priority", models.SmallIntegerField(default=0)),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "changed_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                ("closed_at", models.DateTimeField(null=True)),
                ("masked_with", models.CharField(blank=True, max_length=32)),
                ("erased_at", models.DateTimeField(null=True)),
                ("fingerprint", models.CharField(max_length=64)),
                ("seen_after_run", models.CharField(blank=True, max_length=200)),
                ("interrupt_id", models.CharField(blank=True, max_length=200)),
                ("checkpoint_id", models.CharField(blank=True, max_length=200)),
                ("parent_checkpoint_id", models.CharField(blank=True, max_length=200)),
                ("position", models.CharField(blank=True, max_length=64)),
                ("repeated", models.BooleanField(default=False)),
                ("jammed", models.BooleanField(default=False)),
                ("dialect", models.CharField(max_length=40)),
                ("recognised", models.BooleanField()),
                ("version", models.CharField(max_length=64)),
                ("title", models.CharField(max_length=300)),
                ("summary", models.CharField(blank=True, max_length=300)),
                ("note", models.TextField(blank=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["status", "-priority", "asked_at", "id", "inbox"], name="item_queue"
                    ),
                    models.Index(fields=["status", "asked_at", "id", "inbox"], name="item_by_age"),
                    models.Index(
                        fields=["inbox", "status", "-priority", "asked_at", "id"],
                        name="item_inbox_queue",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status__in", ["open", "decided"])),
                        fields=("thread", "fingerprint"),
                        name="one_live_item_per_question",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="PushedRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "thread",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pushed_runs",
                        to="reviewqueue.thread",
                    ),
                ),
                ("markers", models.TextField()),
                ("answered", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="message",
                        to="reviewqueue.channel",
                    ),
                ),
                ("key", models.UUIDField(default=uuid.uuid4)),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="AuditEvent",
            fields=[
                ("sequence", models.PositiveBigIntegerField(primary_key=True, serialize=False)),
                ("body", models.TextField()),
                ("hash", models.CharField(max_length=64)),
                (
                    "content",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviewqueue.content",
                    ),
                ),
                ("at", models.DateTimeField(db_index=True)),
                ("kind", models.CharField(max_length=40)),
                ("actor", models.CharField(max_length=200)),
                (
                    "inbox",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviewqueue.inbox",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="reviewqueue.item",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["kind", "-sequence"], name="event_by_kind"),
                    models.Index(fields=["actor", "-sequence"], name="event_by_actor"),
                    models.Index(fields=["inbox", "-sequence"], name="event_by_inbox"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Badge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="badges",
                        to="reviewqueue.item",
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                ("value", models.CharField(max_length=100)),
                ("steps", models.TextField(default="[]")),
            ],
            options={
                "ordering": ["id"],
                "indexes": [models.Index(fields=["key", "value", "item"], name="badge_by_value")],
                "constraints": [
                    models.UniqueConstraint(fields=("item", "key"), name="one_badge_per_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="Clock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="clocks",
                        to="reviewqueue.item",
                    ),
                ),
                (
                    "policy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviewqueue.policy",
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("missed_at", models.DateTimeField(null=True)),
                ("default_tried", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("item", "policy"), name="one_clock")
                ],
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="reviewqueue.item",
                    ),
                ),
                (
                    "inbox",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="reviewqueue.inbox",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("actor", models.CharField(max_length=200)),
                ("via", models.CharField(max_length=16)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("answer", "Answer"),
                            ("end_thread", "End Thread"),
                            ("ask_again", "Ask Again"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "content",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviewqueue.content",
                    ),
                ),
                ("marker", models.UUIDField(default=uuid.uuid4)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("collecting", "Waiting for other approvals"),
                            ("pending", "On its way"),
                            ("delivered", "Delivered"),
                            ("not_sent", "Not sent"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("unread_outcome", models.BooleanField(default=False)),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                ("firm_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("version", models.CharField(blank=True, max_length=64)),
                (
                    "completed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="completes",
                        to="reviewqueue.decision",
                    ),
                ),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("accepted", "Accepted"),
                            ("edited", "Edited"),
                            ("refused", "Refused"),
                            ("other", "Other"),
                        ],
                        default="other",
                        max_length=16,
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["actor", "-id"], name="decision_by_actor"),
                    models.Index(fields=["outcome", "-id"], name="decision_by_outcome"),
                    models.Index(
                        condition=models.Q(("unread_outcome", True)),
                        fields=["user"],
                        name="decision_unread",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Handling",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="handling",
                        serialize=False,
                        to="reviewqueue.item",
                    ),
                ),
                (
                    "assignee",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviewqueue.group",
                    ),
                ),
                (
                    "claimer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("claimed_until", models.DateTimeField(db_index=True, null=True)),
                ("snoozed_until", models.DateTimeField(db_index=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="ItemContent",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="content",
                        serialize=False,
                        to="reviewqueue.item",
                    ),
                ),
                ("kind", models.CharField(max_length=16)),
                ("node", models.CharField(blank=True, max_length=200)),
                ("payload", models.TextField()),
                ("response_schema", models.TextField(default="null")),
                ("metadata", models.TextField(default="{}")),
                ("masks", models.TextField(default="[]")),
                ("question", models.TextField()),
                ("rendered", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="NamedAction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="actions",
                        to="reviewqueue.item",
                    ),
                ),
                ("name", models.CharField(max_length=100)),
            ],
            options={
                "indexes": [models.Index(fields=["name", "item"], name="action_by_name")],
            },
        ),
        migrations.CreateModel(
            name="Oversight",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="oversight",
                        serialize=False,
                        to="reviewqueue.item",
                    ),
                ),
                ("routed", models.BooleanField(default=False)),
                ("turn", models.CharField(blank=True, max_length=60)),
                ("approvals_needed", models.PositiveSmallIntegerField(default=0)),
                ("approvals_given", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("missed_at", models.DateTimeField(db_index=True, null=True)),
                ("spared_until", models.DateTimeField(null=True)),
                (
                    "automatic",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("due", "Due"),
                            ("done", "Done"),
                            ("dry_run", "Dry Run"),
                            ("spot_check", "Spot Check"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "automatic_policy",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviewqueue.policy",
                    ),
                ),
                ("wake_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("wake_at__isnull", False)),
                        fields=["wake_at"],
                        name="item_timer",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Presence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="presences",
                        to="reviewqueue.item",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("seen_at", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("item", "user"), name="one_presence")
                ],
            },
        ),
        migrations.CreateModel(
            name="Words",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="words",
                        serialize=False,
                        to="reviewqueue.item",
                    ),
                ),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="reviewqueue.channel",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviewqueue.item",
                    ),
                ),
                ("occasion", models.CharField(max_length=16)),
                ("noted_at", models.DateTimeField()),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="reviewqueue.message",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Chosen",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="chosen",
                        to="reviewqueue.decision",
                    ),
                ),
                ("choice", models.CharField(max_length=100)),
                ("label", models.CharField(max_length=100)),
                ("tone", models.CharField(max_length=8)),
            ],
            options={
                "ordering": ["id"],
                "indexes": [models.Index(fields=["choice", "-decision"], name="chosen_by_choice")],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deliveries",
                        to="reviewqueue.decision",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deliveries",
                        to="reviewqueue.item",
                    ),
                ),
                (
                    "thread",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deliveries",
                        to="reviewqueue.thread",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("sending", "Sending"),
                            ("sent", "Sent"),
                            ("delivered", "Delivered"),
                            ("not_sent", "Not Sent"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(null=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("sent_at", models.DateTimeField(null=True)),
                ("missing_since", models.DateTimeField(null=True)),
                ("subgraphs", models.TextField(default="[]")),
                ("run_id", models.CharField(blank=True, max_length=200)),
                ("copy_id", models.CharField(blank=True, max_length=200)),
                ("raced", models.BooleanField(default=False)),
                ("cause", models.TextField(blank=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["due_at"],
                        name="delivery_due",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state__in", ["waiting", "sending", "sent"])),
                        fields=("item",),
                        name="one_live_delivery_per_item",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("due_at__isnull", False),
                            models.Q(("state__in", ["waiting", "sending", "sent"]), _negated=True),
                            _connector="OR",
                        ),
                        name="live_delivery_is_never_forgotten",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="PushedQuestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "inbox",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviewqueue.inbox",
                    ),
                ),
                (
                    "thread",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pushed_questions",
                        to="reviewqueue.thread",
                    ),
                ),
                (
                    "asker",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("interrupt_id", models.CharField(max_length=32, unique=True)),
                ("key_digest", models.CharField(max_length=64)),
                ("digest", models.CharField(max_length=64)),
                ("key", models.TextField()),
                ("posed", models.TextField(blank=True)),
                ("waiting", models.BooleanField(default=True)),
                (
                    "offered_in",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviewqueue.delivery",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("inbox", "digest"), name="one_row_per_push"),
                    models.UniqueConstraint(
                        condition=models.Q(("waiting", True)),
                        fields=("inbox", "key_digest"),
                        name="one_waiting_question_per_key",
                    ),
                ],
            },
        ),
    ]
