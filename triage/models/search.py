"""The index of search texts. `triage.grams` reads it, and `triage.indexing` writes it."""

from django.db import models


class SearchBlock(models.Model):
    """A run of rows that were indexed together. Those after the last block are not indexed yet."""

    table = models.CharField(max_length=32)
    first = models.BigIntegerField()
    last = models.BigIntegerField()
    # How often it has been written.
    edition = models.BigIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["table", "first"], name="block_once")]


class SearchPosting(models.Model):
    """The rows of one block that have a gram. Its id is made of the block's and the gram's."""

    rows = models.BinaryField()


class ChangedText(models.Model):
    """A row whose search text may be other than it was when its block was written."""

    table = models.CharField(max_length=32)
    row = models.BigIntegerField()
    is_erased = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["table", "row"], name="changed_row")]
