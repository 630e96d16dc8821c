"""How a source's records are read, and how far its logs have been."""

from django.db import models

from accounts.models import User
from triage.models.desk import Source


class MappingVersion(models.Model):
    """An empty text hands the source back to its format."""

    source = models.ForeignKey(Source, models.PROTECT, db_index=False, related_name="mappings")
    version = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    approved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    approved_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["source", "version"], name="mapping_version")
        ]


class FollowedLog(models.Model):
    source = models.ForeignKey(Source, models.PROTECT, db_index=False, related_name="+")
    path = models.TextField()
    # By the file system's clock. What was rotated away before this is not read.
    since = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "path"], name="log_once")]


class Bookmark(models.Model):
    """How far one file of a log has been read. Rotation renames and copies files, so a file is
    known by hashes of its first line and of the bytes before `offset`.
    """

    log = models.ForeignKey(FollowedLog, models.CASCADE, related_name="bookmarks")
    head = models.CharField(max_length=64)
    tail = models.CharField(max_length=64)
    offset = models.BigIntegerField(default=0)
    inode = models.CharField(max_length=50)


class SeenFile(models.Model):
    """A file that had rows with no time. Only their file tells such rows from their like."""

    # A hash, since a file's name may be any bytes.
    name = models.CharField(max_length=32)
    # Of all its rows, in order.
    digest = models.CharField(max_length=32, db_index=True)
    # The digest of the first file that it is a copy of, or has grown from.
    origin = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "digest"], name="file_once")]
