import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from common.indexes import AddIndexes


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("triage", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Action",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("definition_json", models.TextField()),
                ("server", models.CharField(blank=True, max_length=100)),
                ("is_active", models.BooleanField(default=True)),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="actions",
                        to="triage.queue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Proposal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reason", models.TextField()),
                ("proposed_at", models.DateTimeField()),
                ("request_key", models.CharField(blank=True, max_length=32)),
                ("request_digest", models.CharField(blank=True, max_length=32)),
                ("key", models.UUIDField(unique=True)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("definition_json", models.TextField()),
                ("arguments_json", models.TextField()),
                ("effect", models.TextField()),
                ("policy_json", models.TextField()),
                ("digest", models.CharField(max_length=64)),
                ("target_key", models.CharField(blank=True, max_length=32)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("approved", "Approved"),
                            ("executing", "Executing"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                            ("rejected", "Rejected"),
                            ("expired", "Expired"),
                            ("withdrawn", "Withdrawn"),
                            ("undone", "Undone"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=0)),
                ("step", models.PositiveSmallIntegerField(default=0)),
                ("deadline", models.DateTimeField(null=True)),
                ("remind_at", models.DateTimeField(null=True)),
                ("run_at", models.DateTimeField(null=True)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("first_attempt_at", models.DateTimeField(null=True)),
                ("ran_unasked", models.BooleanField(default=False)),
                ("result", models.TextField(blank=True)),
                (
                    "action",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="proposals",
                        to="approvals.action",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="proposals",
                        to="triage.case",
                    ),
                ),
                ("editors", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL)),
                (
                    "proposer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="proposals",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="proposals",
                        to="triage.queue",
                    ),
                ),
                ("reached", models.ManyToManyField(related_name="+", to="auth.group")),
                (
                    "undoes",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="undos",
                        to="approvals.proposal",
                    ),
                ),
            ],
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
                    "choice",
                    models.CharField(
                        choices=[("approve", "Approve"), ("reject", "Reject")], max_length=10
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("reason", models.TextField(blank=True)),
                ("alternative_json", models.TextField(default="null")),
                (
                    "channel",
                    models.CharField(
                        choices=[("browser", "Browser"), ("token", "Token")], max_length=10
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "proposal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="decisions",
                        to="approvals.proposal",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "proposal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="comments",
                        to="approvals.proposal",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddConstraint(
            model_name="proposal",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("state__in", ["pending", "approved", "executing", "unknown"]),
                    ("target_key__gt", ""),
                ),
                fields=("action", "target_key"),
                name="one_live_for_a_target",
            ),
        ),
        migrations.AddConstraint(
            model_name="proposal",
            constraint=models.UniqueConstraint(
                condition=models.Q(("request_key__gt", "")),
                fields=("proposer", "request_key"),
                name="asked_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                fields=("proposal", "user", "digest"), name="one_decision_each"
            ),
        ),
        AddIndexes(
            migrations.AddIndex(
                model_name="proposal",
                index=models.Index(fields=["state", "id"], name="proposal_state"),
            ),
            migrations.AddIndex(
                model_name="proposal",
                index=models.Index(fields=["target_key"], name="proposal_target"),
            ),
            migrations.AddIndex(
                model_name="proposal",
                index=models.Index(
                    condition=models.Q(("deadline__isnull", False)),
                    fields=["deadline"],
                    name="proposal_deadline",
                ),
            ),
            migrations.AddIndex(
                model_name="proposal",
                index=models.Index(
                    condition=models.Q(("remind_at__isnull", False)),
                    fields=["remind_at"],
                    name="proposal_remind_at",
                ),
            ),
            migrations.AddIndex(
                model_name="proposal",
                index=models.Index(
                    condition=models.Q(("run_at__isnull", False)),
                    fields=["run_at"],
                    name="proposal_run_at",
                ),
            ),
        ),
    ]
