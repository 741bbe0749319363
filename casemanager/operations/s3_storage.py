"""Files on S3. It has a module of its own because importing boto3 is slow."""

from storages.backends.s3 import S3Storage

from casemanager.privacy.orphan_files import OrphanTrackingMixin


class BucketStorage(OrphanTrackingMixin, S3Storage):  # type: ignore[misc]
    pass
