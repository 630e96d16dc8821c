import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0001_initial"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("triage", "0011_large_desk_indexes"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="proposal",
            name="proposal_state",
        ),
        migrations.RemoveIndex(
            model_name="proposal",
            name="proposal_target",
        ),
        migrations.AlterField(
            model_name="proposal",
            name="undoes",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="undos",
                to="approvals.proposal",
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("state", "pending")), fields=["id"], name="proposal_pending"
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("state", "unknown")), fields=["id"], name="proposal_unknown"
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(
                    ("state", "pending"),
                    ("state", "approved"),
                    ("state", "executing"),
                    ("state", "unknown"),
                    _connector="OR",
                ),
                fields=["queue"],
                name="proposal_live",
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("target_key__gt", "")),
                fields=["target_key"],
                name="proposal_target",
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("ran_unasked", True)),
                fields=["action", "proposed_at"],
                name="proposal_unasked",
            ),
        ),
        migrations.AddIndex(
            model_name="proposal",
            index=models.Index(
                condition=models.Q(("undoes__isnull", False)),
                fields=["undoes"],
                name="proposal_undoes",
            ),
        ),
    ]
