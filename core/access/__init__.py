"""The four roles, and the guards that deny everything else."""
