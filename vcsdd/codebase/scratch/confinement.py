"""Confine code that the user did not write, and find out by trial how well this machine does that."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vcsdd.codebase.runners import RUNNERS
from vcsdd.workspace.config import MutationConfig

_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm")
_PROBE_SECONDS = 30
# It prints what it could do. Its arguments are a file outside the confinement, a port and a Unix socket.
_PROBE = """
import os, socket, sys
file, port, address = sys.argv[1:]
for power, attempt in (
    ("write", lambda: open(file, "a").close()),
    ("write", lambda: os.truncate(file, 0)),
    ("write", lambda: os.unlink(file)),
    ("connect", lambda: socket.create_connection(("127.0.0.1", int(port)), 5)),
    ("connect", lambda: socket.socket(socket.AF_UNIX).connect(address)),
):
    try:
        attempt()
        print(power)
    except OSError:
        pass
"""


@dataclass(frozen=True)
class Confinement:
    """How to start a confined command, and what such a command was seen to be capable of."""

    # The words that go in front of the shell. There are none where the system cannot confine.
    launcher: tuple[str, ...] = ()
    can_write: bool = True
    can_connect: bool = True


def confinement(folder: Path, root: Path, settings: MutationConfig) -> Confinement:
    """Confine commands to a scratch folder, the toolchains' caches and what the settings add."""
    added = (
        (root / os.path.expandvars(name.strip())).resolve()
        for name in map(os.path.expanduser, settings.writable)
    )
    caches = (cache.resolve() for runner in RUNNERS.values() for cache in runner.caches())
    writable = list(map(str, (folder, *dict.fromkeys(caches))))
    launcher = _launcher(writable, settings.network)
    powers = _probe(launcher) if launcher else None
    if powers is None:
        return Confinement()
    widened = _launcher([*writable, *map(str, added)], settings.network)
    return Confinement(widened, "write" in powers, "connect" in powers)


def _launcher(writable: list[str], is_network_open: bool) -> tuple[str, ...]:
    if sys.platform == "linux":
        script, network = (
            str(Path(__file__).with_name("landlock.py")),
            "open" if is_network_open else "closed",
        )
        return (
            sys.executable,
            "-I",
            "-S",
            script,
            network,
            *writable,
            *(f"/dev/{name}" for name in _DEVICES),
            "--",
        )
    if sys.platform == "darwin":
        return ("/usr/bin/sandbox-exec", "-p", _sandbox_profile(writable, is_network_open))
    return ()


def _sandbox_profile(writable: list[str], is_network_open: bool) -> str:
    """macOS has no ranges of ports, so loopback stays open there, and the probe reports that."""
    folders = " ".join(f"(subpath {json.dumps(folder, ensure_ascii=False)})" for folder in writable)
    devices = '(regex #"^/dev/(null|zero|u?random|tty|ptmx|fd/|dtracehelper)")'
    rules = [
        "(version 1)",
        "(allow default)",
        "(deny file-write*)",
        f"(allow file-write* {folders} {devices})",
    ]
    if not is_network_open:
        rules += ["(deny network-outbound)", f'(allow network-outbound (remote ip "localhost:*") {folders})']
    return "".join(rules)


def _probe(launcher: tuple[str, ...]) -> list[str] | None:
    """What a confined process could do to a file and two servers of ours. None if it did not run."""
    try:
        with (
            tempfile.TemporaryDirectory(prefix="vcsdd-") as outside,
            socket.create_server(("127.0.0.1", 0)) as server,
            socket.socket(socket.AF_UNIX) as local_server,
        ):
            Path(outside, "file").touch()
            # A socket's name has a short limit, and a deep temporary folder can exceed it.
            with suppress(OSError):
                local_server.bind(f"{outside}/s")
                local_server.listen()
            targets = [f"{outside}/file", str(server.getsockname()[1]), f"{outside}/s"]
            command = [*launcher, sys.executable, "-I", "-S", "-c", _PROBE, *targets]
            done = subprocess.run(command, capture_output=True, text=True, timeout=_PROBE_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.split()
