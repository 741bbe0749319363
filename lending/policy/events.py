"""What happens to the credit policy that other apps follow with jobs."""

from core.jobs.registry import JobEvent

POLICY_CHANGED = JobEvent("policy changed")
