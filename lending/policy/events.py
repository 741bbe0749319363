"""Policy events that other apps' tasks can follow."""

from core.jobs.registry import JobEvent

POLICY_CHANGED = JobEvent("policy changed")
