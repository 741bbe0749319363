"""Job events about model versions and their answers."""

from core.jobs.registry import JobEvent

# Sent with `version`, the id of a model version that has become live.
MODEL_PROMOTED = JobEvent("model promoted")
# Sent with `customers`, the ids of those whose rows changed category because their other rows or accounts did.
ROWS_RECLASSIFIED = JobEvent("rows reclassified")
