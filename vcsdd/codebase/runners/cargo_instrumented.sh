#!/bin/sh
# Cargo starts the compiler through this for the project's own crates, and keeps those builds apart.
exec "$@" -Cinstrument-coverage
