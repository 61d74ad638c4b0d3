"""Link each requirement to its tasks, tests and code, and tell what a change makes stale."""
