import datetime

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("approvals", "0001_initial"),
        ("triage", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Slot",
            fields=[
                ("name", models.CharField(max_length=120, primary_key=True, serialize=False)),
                ("held_until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="ToolState",
            fields=[
                ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("is_off", models.BooleanField(default=False)),
                ("listed_json", models.TextField(default="[]")),
                ("listed_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Declaration",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("name", models.CharField(max_length=100)),
                ("spec_json", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("kind", "name"), name="declared_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("agent", models.CharField(max_length=100)),
                ("task", models.TextField(blank=True)),
                ("is_private", models.BooleanField(default=False)),
                ("is_trial", models.BooleanField(default=False)),
                ("call_id", models.CharField(blank=True, max_length=200)),
                ("most_helpers", models.PositiveSmallIntegerField(default=0)),
                ("model", models.CharField(max_length=100)),
                ("instructions", models.TextField()),
                ("tools_json", models.TextField(default="[]")),
                ("picked", models.JSONField(default=list)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("working", "Working"),
                            ("waiting", "Waiting"),
                            ("ended", "Ended"),
                        ],
                        default="working",
                        max_length=10,
                    ),
                ),
                ("priority", models.SmallIntegerField()),
                ("due_at", models.DateTimeField(null=True)),
                ("lease", models.PositiveIntegerField(default=0)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("steps_left", models.PositiveSmallIntegerField()),
                ("was_hinted", models.BooleanField(default=False)),
                ("revisions", models.PositiveSmallIntegerField(default=0)),
                ("started_at", models.DateTimeField()),
                ("answered_at", models.DateTimeField(null=True)),
                ("model_calls", models.PositiveSmallIntegerField(default=0)),
                ("tokens", models.BigIntegerField(default=0)),
                ("cost", models.FloatField(null=True)),
                (
                    "status",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("answered", "Answered"),
                            ("partial", "Partial"),
                            ("abstained", "Abstained"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("finished", "It finished."),
                            ("step_cap", "It used all of its steps."),
                            ("spend_cap", "It reached the cap on what one run may spend."),
                            ("daily_cap", "The day's budget for the model is spent."),
                            ("loop", "It made the same call three times."),
                            ("failed_check", "Its answer failed the checks twice."),
                            ("refused", "The model refused."),
                            ("too_long", "The conversation outgrew the model's context."),
                            ("model_unavailable", "The model could not be reached."),
                            ("request_rejected", "The model's service rejected the request."),
                            ("crashed", "It broke off again and again."),
                            ("moot", "It is no longer needed, or no longer allowed."),
                        ],
                        max_length=40,
                    ),
                ),
                ("summary", models.TextField(blank=True)),
                ("advice", models.CharField(blank=True, max_length=100)),
                ("answer_json", models.TextField(default="null")),
                ("memo", models.JSONField(default=dict)),
                ("edition", models.CharField(max_length=150)),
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
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="triage.case",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="children",
                        to="agents.run",
                    ),
                ),
                (
                    "proposal",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="approvals.proposal",
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="triage.queue",
                    ),
                ),
                (
                    "root",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="helpers",
                        to="agents.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Runbook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("folder", models.CharField(blank=True, max_length=100)),
                ("name", models.CharField(max_length=500)),
                ("is_for_all", models.BooleanField(default=False)),
                ("content", models.BinaryField()),
                ("digest", models.CharField(max_length=64)),
                ("stamp", models.CharField(blank=True, max_length=60)),
                ("reviewed_at", models.DateTimeField()),
                ("stale_after", models.DurationField(default=datetime.timedelta(days=180))),
                ("indexed_with", models.CharField(max_length=500, null=True)),
                ("title", models.TextField()),
                ("error", models.TextField(blank=True)),
                ("queues", models.ManyToManyField(related_name="+", to="triage.queue")),
            ],
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("place", models.PositiveSmallIntegerField(null=True)),
                ("measured_at", models.DateTimeField(null=True)),
                (
                    "runbook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="agents.runbook",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("heading", models.TextField()),
                ("text", models.TextField()),
                ("vector", models.BinaryField(null=True)),
                (
                    "runbook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="agents.runbook",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Spend",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("tokens", models.BigIntegerField()),
                ("cost", models.FloatField()),
                (
                    "queue",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="triage.queue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("told", "Told"),
                            ("model", "Model"),
                            ("result", "Result"),
                            ("reply", "Reply"),
                        ],
                        max_length=10,
                    ),
                ),
                ("content_json", models.TextField()),
                ("is_error", models.BooleanField(default=False)),
                ("milliseconds", models.PositiveIntegerField(default=0)),
                ("call_id", models.CharField(blank=True, max_length=200)),
                ("tool", models.CharField(blank=True, max_length=200)),
                ("arguments_json", models.TextField(default="{}")),
                ("stop_reason", models.CharField(blank=True, max_length=60)),
                ("usage", models.JSONField(default=dict)),
                ("cost", models.FloatField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="steps",
                        to="agents.run",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("agent", models.CharField(max_length=40)),
                ("version", models.PositiveSmallIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("answered", "Answered"),
                            ("partial", "Partial"),
                            ("abstained", "Abstained"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reason", models.CharField(max_length=40)),
                ("confidence", models.FloatField()),
                ("summary", models.TextField()),
                ("evidence", models.JSONField()),
                (
                    "case",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="findings",
                        to="triage.case",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["case", "id"], name="finding_case")],
            },
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("term", models.CharField(max_length=40)),
                ("weight", models.FloatField()),
                ("is_in_heading", models.BooleanField()),
                (
                    "passage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.passage",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["term"], name="posting_term")],
            },
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="run_due"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["state"], name="run_state"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["queue", "edition", "id"], name="run_edition"),
        ),
        migrations.AddConstraint(
            model_name="runbook",
            constraint=models.UniqueConstraint(fields=("folder", "name"), name="one_runbook"),
        ),
        migrations.AddConstraint(
            model_name="spend",
            constraint=models.UniqueConstraint(fields=("day", "queue"), name="one_spend"),
        ),
    ]
