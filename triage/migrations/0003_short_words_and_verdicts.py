from django.db import migrations, models

from common.days import Day

AUTO_CLOSED, ANSWERED = models.Q(closer__gt=""), models.Q(verdict_at__isnull=False)
INDEXES = [
    ("case_auto_closed", AUTO_CLOSED, ["queue", "closed_at", "id"]),
    ("case_auto_kind", AUTO_CLOSED, ["severity", "source"]),
    ("case_auto_reason", AUTO_CLOSED, ["reason_code", "queue", "closed_at"]),
    ("case_verdicts", ANSWERED, ["pattern", "verdict_at", "id", "verdict"]),
    ("case_verdicts_here", ANSWERED, ["key", "verdict_at", "id", "verdict"]),
    ("case_counted", ANSWERED, ["counted_as"]),
]


class Migration(migrations.Migration):
    dependencies = [("triage", "0002_reviews_and_kinds")]
    operations = [
        migrations.RemoveIndex("case", "case_auto_closed"),
        migrations.RemoveIndex("case", "case_verdicts"),
        migrations.RunSQL(
            [
                # These are PostgreSQL's only. No tally is looked for by the start of its key.
                "DROP INDEX IF EXISTS triage_tally_key_a5d3f55b_like",
                "DROP INDEX IF EXISTS triage_case_words",
                "DROP INDEX IF EXISTS triage_moretext_words",
                "UPDATE triage_case SET search_text = search_text || ' ' WHERE search_text > ''",
                "UPDATE triage_moretext SET search_text = search_text || ' '",
            ]
        ),
        migrations.AddIndex(
            "audit",
            models.Index("queue", Day("drawn_at"), "closer", "chance", "verdict", name="audit_day"),
        ),
        *(
            migrations.AddIndex("case", models.Index(fields=fields, condition=part, name=name))
            for name, part, fields in INDEXES
        ),
    ]
