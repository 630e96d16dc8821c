import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_append_only"),
        ("approvals", "0001_initial"),
        ("triage", "0011_large_desk_indexes"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="run",
            name="run_state",
        ),
        migrations.AlterField(
            model_name="run",
            name="parent",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="children",
                to="agents.run",
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="proposal",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="runs",
                to="approvals.proposal",
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="root",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="helpers",
                to="agents.run",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("state", "ended"), _negated=True),
                fields=["case"],
                name="run_under_way",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                fields=["queue", "id", "is_trial", "is_private", "asker", "parent"],
                name="run_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("root__isnull", False)), fields=["root"], name="run_root"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("parent__isnull", False)), fields=["parent"], name="run_parent"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("proposal__isnull", False)),
                fields=["proposal"],
                name="run_proposal",
            ),
        ),
    ]
