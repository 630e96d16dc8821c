import datetime

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from common.indexes import AddIndexes


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Asset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255, unique=True)),
                ("owner", models.CharField(blank=True, max_length=255)),
                (
                    "criticality",
                    models.SmallIntegerField(
                        choices=[(1, "low"), (2, "medium"), (3, "high"), (4, "critical")], default=2
                    ),
                ),
                ("aliases", models.JSONField(default=list)),
                ("from_table", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pattern", models.CharField(max_length=32)),
                ("key", models.CharField(max_length=32)),
                ("signature_version", models.PositiveSmallIntegerField(default=1)),
                ("title", models.TextField()),
                ("title_values", models.JSONField(default=list)),
                ("entities", models.JSONField(default=list)),
                ("search_text", models.TextField()),
                (
                    "severity",
                    models.SmallIntegerField(
                        choices=[
                            (0, "info"),
                            (1, "low"),
                            (2, "medium"),
                            (3, "high"),
                            (4, "critical"),
                        ]
                    ),
                ),
                (
                    "criticality",
                    models.SmallIntegerField(
                        choices=[(1, "low"), (2, "medium"), (3, "high"), (4, "critical")], default=2
                    ),
                ),
                ("priority", models.SmallIntegerField(default=0)),
                ("alert_count", models.PositiveIntegerField(default=0)),
                ("first_seen", models.DateTimeField()),
                ("last_seen", models.DateTimeField()),
                ("resolved_at", models.DateTimeField(null=True)),
                ("has_state", models.BooleanField(default=False)),
                ("silence", models.FloatField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("new", "New"), ("open", "Open"), ("closed", "Closed")],
                        default="new",
                        max_length=10,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=0)),
                ("started_at", models.DateTimeField()),
                ("queued_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("judged_version", models.PositiveIntegerField(default=0)),
                ("memo", models.JSONField(default=dict)),
                ("rejudge_at_count", models.PositiveIntegerField(default=0)),
                ("rejudge_at", models.DateTimeField(null=True)),
                ("advised", models.BooleanField(default=False)),
                ("changes", models.PositiveSmallIntegerField(default=0)),
                (
                    "guard",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("real", "A person called this case real."),
                            ("claimed", "A person is working on this case."),
                            ("merged", "A person merged this case with others."),
                            (
                                "intrusion",
                                "A merged case on one of its entities is real, and not yet resolved.",
                            ),
                            ("incomplete", "An agent failed or gave a partial answer."),
                            ("late", "The agents did not answer in time."),
                            ("contradicted", "The last verdict on this alert here was real."),
                            (
                                "critical_asset",
                                "On a critical asset, only a rule that names it may close.",
                            ),
                            ("flapping", "The alert keeps firing again after it resolves."),
                            ("rule_overdue", "The rule is past its review date."),
                            (
                                "window_ended",
                                "The maintenance window has ended, and this still fires.",
                            ),
                            (
                                "stopped",
                                "A supervisor has stopped all automatic closing in this queue.",
                            ),
                            ("suspended", "What would close it is suspended after a miss."),
                            ("near_miss", "What closed it has missed a real case nearby."),
                            ("new_entity", "Nobody has called this noise on this entity."),
                            ("new_value", "Its title has a number that nobody has called noise."),
                            (
                                "new_wording",
                                "Its alerts have words that no alert called noise had.",
                            ),
                            (
                                "no_record",
                                "People have not yet agreed with the model often enough.",
                            ),
                            ("worse", "It is more severe than any that was called noise."),
                            ("burst", "It has far more alerts than those that were called noise."),
                            (
                                "silence",
                                "It breaks a silence, at an hour when it does not usually come.",
                            ),
                            (
                                "lasting",
                                "It has fired for longer than those that were called noise.",
                            ),
                            ("near_real", "Something real happened nearby."),
                            (
                                "unproven",
                                "There are too few verdicts for a case that matters this much.",
                            ),
                            (
                                "audits_unanswered",
                                "Learned closing is paused until audits are answered.",
                            ),
                            (
                                "advising",
                                "It would have closed, but learned closing is off in this queue.",
                            ),
                        ],
                        max_length=30,
                    ),
                ),
                ("claimed_until", models.DateTimeField(null=True)),
                ("snoozed_until", models.DateTimeField(null=True)),
                ("respond_by", models.DateTimeField()),
                ("awaits_response", models.BooleanField(default=True)),
                ("is_late", models.BooleanField(default=False)),
                ("wake_at", models.DateTimeField(null=True)),
                ("member_count", models.PositiveIntegerField(default=0)),
                ("members_priority", models.SmallIntegerField(default=0)),
                ("counted_as", models.CharField(blank=True, max_length=60)),
                ("claimed_version", models.PositiveIntegerField(default=0)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[("noise", "Noise"), ("real", "Real"), ("expected", "Expected")],
                        max_length=10,
                    ),
                ),
                ("verdict_at", models.DateTimeField(null=True)),
                ("answered_version", models.PositiveIntegerField(default=0)),
                ("closed_at", models.DateTimeField(null=True)),
                ("closer", models.CharField(blank=True, max_length=150)),
                (
                    "reason_code",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("rule", "Rule"),
                            ("learned", "Learned"),
                            ("model", "Model"),
                            ("source_resolved", "Source Resolved"),
                            ("verdict", "Verdict"),
                            ("person_resolved", "Person Resolved"),
                        ],
                        max_length=30,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("sampled_closer", models.CharField(blank=True, max_length=150)),
                ("sampled_on", models.DateField(null=True)),
                ("audit_chance", models.FloatField(default=0)),
                ("closings", models.PositiveIntegerField(default=0)),
                (
                    "claimed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "lead",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="members",
                        to="triage.case",
                    ),
                ),
                (
                    "verdict_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FollowedLog",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("since", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Queue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("window", models.DurationField(default=datetime.timedelta(seconds=3600))),
                ("audit_rate", models.FloatField(default=0.02)),
                ("response_seconds", models.JSONField(default=dict)),
                ("claim_lasts", models.DurationField(default=datetime.timedelta(seconds=7200))),
                ("takes_requests", models.BooleanField(default=False)),
                ("is_front_desk", models.BooleanField(default=False)),
                ("uses_model", models.BooleanField(default=True)),
                ("investigate_when", models.TextField(blank=True)),
                ("learned_closing", models.BooleanField(default=False)),
                ("closing_stopped", models.BooleanField(default=False)),
                ("is_active", models.BooleanField(default=True)),
            ],
            options={
                "permissions": [
                    ("work_queue", "Can work cases"),
                    ("supervise_queue", "Can supervise"),
                    ("audit_queue", "Can read and export, and change nothing"),
                ],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("key", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("cases", models.BigIntegerField()),
                ("alerts", models.BigIntegerField()),
                ("since", models.DateTimeField()),
                ("last", models.DateTimeField()),
                ("entities", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="AssetName",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
                (
                    "asset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="names",
                        to="triage.asset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Request",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="request",
                        serialize=False,
                        to="triage.case",
                    ),
                ),
                ("text", models.TextField()),
                ("prefill_json", models.TextField(default="{}")),
                ("routed_at", models.DateTimeField(null=True)),
                ("guesses", models.JSONField(default=list)),
                ("confidence", models.FloatField(default=0)),
                ("chance", models.FloatField(default=1)),
                ("reason", models.TextField(blank=True)),
                ("awaits_requester", models.BooleanField(default=False)),
                (
                    "requester",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="requests",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "sent_to",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="triage.queue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("head", models.CharField(max_length=64)),
                ("tail", models.CharField(max_length=64)),
                ("offset", models.BigIntegerField(default=0)),
                ("inode", models.CharField(max_length=50)),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bookmarks",
                        to="triage.followedlog",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lookup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tool", models.CharField(max_length=100)),
                ("kind", models.CharField(max_length=40)),
                ("key", models.TextField()),
                ("value", models.TextField()),
                ("owner", models.CharField(blank=True, max_length=150)),
                ("queues", models.JSONField(null=True)),
                ("asker", models.CharField(blank=True, max_length=150)),
                ("case_id", models.BigIntegerField()),
                ("due_at", models.DateTimeField(null=True)),
                ("fetched_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("result_json", models.TextField(default="null")),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["due_at"],
                        name="lookup_due",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("key", "tool", "owner"), name="one_lookup")
                ],
            },
        ),
        migrations.AddField(
            model_name="case",
            name="queue",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="cases",
                to="triage.queue",
            ),
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "of",
                    models.CharField(
                        choices=[
                            ("desk", "Desk"),
                            ("queue", "Queue"),
                            ("pattern", "Pattern"),
                            ("neighbours", "Neighbours"),
                        ],
                        max_length=10,
                    ),
                ),
                ("subject", models.CharField(max_length=32)),
                ("after", models.BigIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("after", 0)),
                        fields=("of", "subject"),
                        name="one_review_waits",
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
                ("condition", models.TextField()),
                ("rationale", models.TextField()),
                ("review_by", models.DateField(null=True)),
                ("starts_at", models.DateTimeField(null=True)),
                ("ends_at", models.DateTimeField(null=True)),
                ("critical_assets", models.JSONField(default=list)),
                ("version", models.PositiveIntegerField(default=0)),
                ("name", models.CharField(max_length=100, unique=True)),
                ("from_config", models.BooleanField(default=False)),
                ("is_active", models.BooleanField(default=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rules",
                        to="triage.queue",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="RuleVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("condition", models.TextField()),
                ("rationale", models.TextField()),
                ("review_by", models.DateField(null=True)),
                ("starts_at", models.DateTimeField(null=True)),
                ("ends_at", models.DateTimeField(null=True)),
                ("critical_assets", models.JSONField(default=list)),
                ("version", models.PositiveIntegerField(default=0)),
                ("saved_at", models.DateTimeField()),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="triage.rule",
                    ),
                ),
                (
                    "saved_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SeenFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=32)),
                ("digest", models.CharField(db_index=True, max_length=32)),
                ("origin", models.CharField(max_length=32)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("name", "digest"), name="file_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("format", models.CharField(max_length=100)),
                ("senders", models.JSONField(default=list)),
                ("is_active", models.BooleanField(default=True)),
                ("mapping", models.TextField(blank=True)),
                ("mapping_version", models.PositiveIntegerField(default=0)),
                ("mapping_from_config", models.BooleanField(default=False)),
                ("secret_env", models.CharField(blank=True, max_length=100)),
                ("secret_version", models.PositiveIntegerField(default=0)),
                ("silent_after", models.DurationField(null=True)),
                ("watched_since", models.DateTimeField(null=True)),
                ("is_silent", models.BooleanField(default=False)),
                ("heard_at", models.DateTimeField(null=True)),
                ("refused_at", models.DateTimeField(null=True)),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sources",
                        to="triage.queue",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="followedlog",
            name="source",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="triage.source",
            ),
        ),
        migrations.CreateModel(
            name="DeadLetter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("received_at", models.DateTimeField()),
                ("body", models.BinaryField()),
                ("cause", models.TextField()),
                ("link", models.TextField(blank=True)),
                ("settled_at", models.DateTimeField(null=True)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="dead_letters",
                        to="triage.source",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="case",
            name="source",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="cases",
                to="triage.source",
            ),
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("received_at", models.DateTimeField()),
                ("occurred_at", models.DateTimeField()),
                ("title", models.TextField()),
                ("description", models.TextField(blank=True)),
                ("is_resolved", models.BooleanField(default=False)),
                ("has_state", models.BooleanField(default=False)),
                (
                    "severity",
                    models.SmallIntegerField(
                        choices=[
                            (0, "info"),
                            (1, "low"),
                            (2, "medium"),
                            (3, "high"),
                            (4, "critical"),
                        ]
                    ),
                ),
                ("entities", models.JSONField(default=list)),
                ("link", models.TextField(blank=True)),
                ("oddities", models.TextField(blank=True)),
                ("original", models.TextField()),
                ("sender_id", models.CharField(blank=True, max_length=255)),
                ("series", models.CharField(max_length=32)),
                ("identity", models.CharField(blank=True, max_length=32)),
                ("joined", models.PositiveIntegerField(default=0)),
                (
                    "case",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="alerts",
                        to="triage.case",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="alerts",
                        to="triage.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SourceToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("issued_at", models.DateTimeField()),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to="triage.source",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Standing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("closer", models.CharField(max_length=150)),
                ("clean_audits", models.PositiveIntegerField(default=0)),
                ("suspended_at", models.DateTimeField(null=True)),
                ("is_unnoted", models.BooleanField(default=False)),
                (
                    "missed",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="triage.case",
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="standings",
                        to="triage.queue",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RoutingExample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("imported_as", models.CharField(max_length=32, null=True, unique=True)),
                ("text", models.TextField()),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="triage.queue",
                    ),
                ),
                (
                    "request",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="example",
                        to="triage.request",
                    ),
                ),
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
                ("text", models.TextField()),
                ("at", models.DateTimeField()),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "request",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="messages",
                        to="triage.request",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="MoreText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=32)),
                ("search_text", models.TextField()),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="triage.case",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("case", "digest"), name="text_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Lesson",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("imported_as", models.CharField(max_length=32, null=True, unique=True)),
                ("title", models.TextField()),
                ("title_values", models.JSONField(default=list)),
                ("entity", models.TextField()),
                ("pattern", models.CharField(max_length=32)),
                ("key", models.CharField(max_length=32)),
                ("signature_version", models.PositiveSmallIntegerField(default=1)),
                ("is_real", models.BooleanField()),
                ("at", models.DateTimeField()),
                ("began_at", models.DateTimeField()),
                (
                    "severity",
                    models.SmallIntegerField(
                        choices=[
                            (0, "info"),
                            (1, "low"),
                            (2, "medium"),
                            (3, "high"),
                            (4, "critical"),
                        ]
                    ),
                ),
                ("alerts_an_hour", models.FloatField()),
                ("seconds", models.FloatField()),
                (
                    "by",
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
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lesson",
                        to="triage.case",
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="triage.queue",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["pattern", "at"], name="lesson_pattern")],
            },
        ),
        migrations.CreateModel(
            name="Intake",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("alerts", models.BigIntegerField()),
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
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("queue", "day"), name="one_intake")
                ],
            },
        ),
        migrations.CreateModel(
            name="Figure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("outcome", models.CharField(max_length=10)),
                ("is_open", models.BooleanField()),
                ("took", models.PositiveSmallIntegerField()),
                ("cases", models.BigIntegerField()),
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
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("queue", "day", "outcome", "is_open", "took"), name="one_figure"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Closings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("closer", models.CharField(max_length=150)),
                ("chance", models.FloatField()),
                ("cases", models.BigIntegerField()),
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
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("queue", "day", "closer", "chance"), name="one_count"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Audit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("closer", models.CharField(max_length=150)),
                ("reason", models.TextField()),
                ("chance", models.FloatField()),
                ("drawn_at", models.DateTimeField()),
                ("ready_at", models.DateTimeField()),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[("noise", "Noise"), ("real", "Real"), ("expected", "Expected")],
                        max_length=10,
                    ),
                ),
                ("answered_at", models.DateTimeField(null=True)),
                (
                    "answered_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="audits",
                        to="triage.case",
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="audits",
                        to="triage.queue",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["queue", "drawn_at"], name="audit_drawn"),
                    models.Index(
                        condition=models.Q(("answered_at__isnull", True)),
                        fields=["queue", "ready_at"],
                        name="audit_waiting",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("entity", models.TextField()),
                ("hour", models.IntegerField()),
                (
                    "case",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="triage.case",
                    ),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="triage.queue",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["case"], name="sighting_case")],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("entity", "queue", "hour", "case"), name="sighting_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="MappingVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("text", models.TextField(blank=True)),
                ("approved_at", models.DateTimeField()),
                (
                    "approved_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="mappings",
                        to="triage.source",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("source", "version"), name="mapping_version")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="followedlog",
            constraint=models.UniqueConstraint(fields=("source", "path"), name="log_once"),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("identity__gt", "")),
                fields=("identity",),
                name="alert_identity",
            ),
        ),
        migrations.AddConstraint(
            model_name="standing",
            constraint=models.UniqueConstraint(fields=("queue", "closer"), name="one_standing"),
        ),
        AddIndexes(
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("rejudge_at__isnull", False)),
                    fields=["rejudge_at"],
                    name="case_rejudge",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("closed_at__isnull", True)),
                    fields=["pattern", "id"],
                    name="case_waiting_like",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("guard", "audits_unanswered")),
                    fields=["queue"],
                    name="case_paused",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("verdict", "real")),
                    fields=["queue", "last_seen"],
                    name="case_real",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("verdict", "real")),
                    fields=["queue", "started_at"],
                    name="case_real_began",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("advised", True)),
                    fields=["queue", "id"],
                    name="case_advised",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("changes__gt", 0)),
                    fields=["-priority", "id"],
                    name="case_changed",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(fields=["key", "last_seen"], name="case_key"),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(fields=["state", "id"], name="case_state"),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(fields=["queue", "started_at", "id"], name="case_started"),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("wake_at__isnull", False)),
                    fields=["wake_at"],
                    name="case_wake",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("lead__isnull", False)),
                    fields=["lead"],
                    name="case_members",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("snoozed_until__isnull", False)),
                    fields=["queue", "snoozed_until"],
                    name="case_snoozed",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("is_late", True)),
                    fields=["queue", "-priority", "respond_by", "id"],
                    name="case_late",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("closed_at__isnull", True), ("member_count__gt", 0)),
                    fields=["queue"],
                    name="case_leads",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("due_at__isnull", False)),
                    fields=["state", "due_at"],
                    name="case_due",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(
                        ("closed_at__isnull", True),
                        ("lead__isnull", True),
                        ("snoozed_until__isnull", True),
                    ),
                    fields=["queue", "-priority", "respond_by", "id"],
                    name="case_waiting",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("closer__gt", "")),
                    fields=["queue", "closed_at", "id"],
                    name="case_auto_closed",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("closed_at__isnull", False), ("closer", "")),
                    fields=["queue", "closed_at", "id"],
                    name="case_closed_by_person",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("queued_at__isnull", False)),
                    fields=["queue", "queued_at"],
                    name="case_queued",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("claimed_by__isnull", False)),
                    fields=["claimed_by", "queue", "-priority", "respond_by", "id"],
                    name="case_claimed",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(("verdict_at__isnull", False)),
                    fields=["pattern", "verdict_at"],
                    name="case_verdicts",
                ),
            ),
            migrations.AddIndex(
                model_name="case",
                index=models.Index(
                    condition=models.Q(
                        ("closed_at__isnull", False),
                        models.Q(("reason", "[erased]"), _negated=True),
                    ),
                    fields=["closed_at"],
                    name="case_unerased",
                ),
            ),
            migrations.AddIndex(
                model_name="alert",
                index=models.Index(
                    condition=models.Q(("case__isnull", False)),
                    fields=["case", "joined"],
                    name="alert_case",
                ),
            ),
            migrations.AddIndex(
                model_name="alert",
                index=models.Index(
                    condition=models.Q(("case__isnull", True)),
                    fields=["id"],
                    name="alert_ungrouped",
                ),
            ),
            migrations.AddIndex(
                model_name="alert",
                index=models.Index(fields=["source", "id"], name="alert_source"),
            ),
            migrations.AddIndex(
                model_name="alert",
                index=models.Index(
                    condition=models.Q(("sender_id__gt", "")),
                    fields=["sender_id", "source", "id"],
                    name="alert_sender_id",
                ),
            ),
            migrations.AddIndex(
                model_name="request",
                index=models.Index(
                    condition=models.Q(("routed_at__isnull", True)),
                    fields=["case"],
                    name="request_new",
                ),
            ),
        ),
    ]
