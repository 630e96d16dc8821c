from typing import Any

from django.db import migrations, models

DROPS = {
    "postgresql": ["INDEX IF EXISTS {}_trigrams"],
    "sqlite": [
        *(f"TRIGGER IF EXISTS {{}}_{event}" for event in ("added", "dropped", "changed")),
        "TABLE IF EXISTS {}_trigrams",
        "TABLE IF EXISTS {}_words",
    ],
}


def drop_the_databases_own_indexes(apps: Any, editor: Any) -> None:
    """Search reads the rows themselves until the workers have indexed them."""
    for table in "triage_case", "triage_moretext":
        for what in DROPS[editor.connection.vendor]:
            editor.execute(f"DROP {what.format(table)}")
    if editor.connection.vendor == "postgresql":
        editor.execute("DROP FUNCTION IF EXISTS triage_trigrams")


class Migration(migrations.Migration):
    dependencies = [
        ("triage", "0003_short_words_and_verdicts"),
    ]

    operations = [
        migrations.RunPython(drop_the_databases_own_indexes),
        migrations.CreateModel(
            name="SearchPosting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rows", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="ChangedText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table", models.CharField(max_length=32)),
                ("row", models.BigIntegerField()),
                ("is_erased", models.BooleanField()),
            ],
            options={
                "indexes": [models.Index(fields=["table", "row"], name="changed_row")],
            },
        ),
        migrations.CreateModel(
            name="SearchBlock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table", models.CharField(max_length=32)),
                ("first", models.BigIntegerField()),
                ("last", models.BigIntegerField()),
                ("edition", models.BigIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("table", "first"), name="block_once")
                ],
            },
        ),
    ]
