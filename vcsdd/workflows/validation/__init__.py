"""Hold a workspace's files to their schemas."""
