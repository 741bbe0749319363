"""First-run setup: migrations, default categories and lists, and the starter model. Each step is idempotent."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from casemanager.operations.database import install_lock, refuse_unknown_migrations
from transactions.alerts.default_rules import install_default_rules
from transactions.enrichment.lists import install_default_lists
from transactions.learning.starter import install_starter_model
from transactions.ledger.categories import install_default_categories


def prepare_database() -> None:
    with install_lock():
        executor = MigrationExecutor(connection)
        refuse_unknown_migrations(executor.loader.applied_migrations, executor.loader, holder="The database")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        install_default_categories()
        install_default_lists()


def prepare() -> None:
    """Prepare the database, and add the starter model and the default fraud rules where there are none yet."""
    prepare_database()
    with install_lock():
        install_starter_model()
        install_default_rules()
