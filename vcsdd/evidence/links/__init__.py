"""Which tests, tasks and code belong to which requirement."""
