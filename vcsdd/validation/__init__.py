"""Hold the workspace to its schemas."""
