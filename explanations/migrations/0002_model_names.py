from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("explanations", "0001_initial")]

    # The tables keep their names.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("System", "explanations_system"),
                migrations.RenameModel("System", "ExternalPredictions"),
                migrations.AlterModelTable("Verdict", "explanations_verdict"),
                migrations.RenameModel("Verdict", "ExternalPredictionRow"),
                migrations.AlterModelTable("SecondOpinion", "explanations_secondopinion"),
                migrations.RenameModel("SecondOpinion", "AttributionComparison"),
            ]
        )
    ]
