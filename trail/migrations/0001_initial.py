import django.db.models.deletion
from django.db import migrations, models

from common.indexes import AddIndexes


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                ("number", models.BigIntegerField(primary_key=True, serialize=False)),
                ("position", models.BigIntegerField()),
                ("hash", models.CharField(max_length=64)),
                ("at", models.CharField(max_length=32)),
                ("key", models.CharField(max_length=64)),
                ("signature", models.CharField(max_length=128)),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("event", models.CharField(max_length=40)),
                ("actor_id", models.BigIntegerField(null=True)),
                ("queue_id", models.BigIntegerField(null=True)),
                ("case_id", models.BigIntegerField(null=True)),
                ("proposal_id", models.BigIntegerField(null=True)),
                ("data", models.TextField()),
                ("note_hash", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Seal",
            fields=[
                ("position", models.BigIntegerField(primary_key=True, serialize=False)),
                ("hash", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="News",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        serialize=False,
                        to="trail.entry",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        serialize=False,
                        to="trail.entry",
                    ),
                ),
                ("salt", models.CharField(max_length=32)),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Unsealed",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        serialize=False,
                        to="trail.entry",
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
            ],
        ),
        migrations.AddField(
            model_name="seal",
            name="entry",
            field=models.OneToOneField(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="trail.entry",
            ),
        ),
        AddIndexes(
            migrations.AddIndex(
                model_name="entry",
                index=models.Index(fields=["queue_id", "id"], name="entry_queue"),
            ),
            migrations.AddIndex(
                model_name="entry",
                index=models.Index(fields=["case_id", "id"], name="entry_case"),
            ),
            migrations.AddIndex(
                model_name="entry",
                index=models.Index(fields=["event"], name="entry_event"),
            ),
            migrations.AddIndex(
                model_name="entry",
                index=models.Index(
                    condition=models.Q(("actor_id__isnull", False)),
                    fields=["queue_id", "at"],
                    name="entry_by_people",
                ),
            ),
            migrations.AddIndex(
                model_name="entry",
                index=models.Index(
                    condition=models.Q(("actor_id__isnull", False)),
                    fields=["actor_id", "id"],
                    name="entry_actor",
                ),
            ),
            migrations.AddIndex(
                model_name="entry",
                index=models.Index(
                    condition=models.Q(("proposal_id__isnull", False)),
                    fields=["proposal_id", "id"],
                    name="entry_proposal",
                ),
            ),
        ),
    ]
