"""Job events about model versions."""

from core.jobs.registry import JobEvent

# Sent with `version`, the id of a model version that has become live.
MODEL_PROMOTED = JobEvent("model promoted")
