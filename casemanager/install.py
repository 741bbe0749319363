"""What a command sets up, where it is missing, before it starts its own work."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from transactions.learning.starter import install_starter_model
from transactions.ledger.categories import install_default_categories


def prepare_database() -> None:
    with FileLock(settings.DATA_DIR / "install.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        install_default_categories()


def prepare() -> None:
    """The database, and a first model."""
    prepare_database()
    with FileLock(settings.DATA_DIR / "install.lock"):
        install_starter_model()
