"""The main job: take in findings, analyse them, amend the spec and route the feature."""
