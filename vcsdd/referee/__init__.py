"""The assessment of a feature, and the commands that move it or answer for it."""
