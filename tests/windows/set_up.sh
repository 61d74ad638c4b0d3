#!/usr/bin/env bash
# Build a Windows machine in the folder $1: CPython for Windows, a Wine prefix, and the locked dependencies.
# `make test-windows` runs this from the top of the repository. It needs micromamba, and uv on PATH.
set -euo pipefail

rm -rf "$1"
mkdir -p "$1"
machine=$(cd "$1" && pwd)
linker=x86_64-w64-mingw32-ld

if ! command -v micromamba >/dev/null; then
  echo "micromamba must be on PATH: it fetches CPython for Windows from conda-forge." >&2
  exit 1
fi
if ! command -v wine >/dev/null || ! command -v $linker >/dev/null; then
  echo "Installing Wine and a linker for Windows with apt-get, which needs root." >&2
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    wine wine64 binutils-mingw-w64-x86-64 >/dev/null
fi

CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --root-prefix "$machine/mamba" \
  --prefix "$machine/python" --platform win-64 --channel conda-forge python=3.11 >/dev/null

# Rust extensions get random bytes from a DLL that Wine 8 lacks. This one passes the call to an older function.
cat >"$machine/random.def" <<'END'
LIBRARY bcryptprimitives.dll
EXPORTS
  ProcessPrng = advapi32.SystemFunction036
END
$linker --dll --entry=0 "$machine/random.def" --output "$machine/python/bcryptprimitives.dll"

# The tests install vcsdd itself, with Windows' own pip.
uv pip install --quiet --target "$machine/python/Lib/site-packages" --python-version 3.11 \
  --python-platform windows --constraint requirements-dev.txt --requirements pyproject.toml pip pytest

WINEPREFIX="$machine/prefix" WINEDEBUG=-all wineboot --init >"$machine/wineboot.log" 2>&1
WINEPREFIX="$machine/prefix" wineserver --wait
