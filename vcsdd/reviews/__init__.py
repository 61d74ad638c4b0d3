"""Reviews: reading those that others wrote, and asking the adversary for one."""
