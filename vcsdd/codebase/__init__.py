"""The user's code. This is the only package that knows a programming language or a test runner."""
