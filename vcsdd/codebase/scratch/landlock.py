"""Run a program under Linux's Landlock: `landlock.py NETWORK FOLDER... -- PROGRAM...`.

The program and all that it starts can write only in the folders. Unless NETWORK is `open`, they can connect
only to servers of their own. This runs before each mutant, so it imports little, and nothing of vcsdd.
"""

import ctypes
import os
import struct
import sys

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_RULE, _PORT_RULE = 1, 2
_ASK_VERSION, _NO_NEW_PRIVILEGES = 1, 38
_WRITE_FILE, _TRUNCATE = 1 << 1, 1 << 14
_REMOVE_OR_MAKE = sum(1 << bit for bit in range(4, 13))
_MOVE, _CONNECT_UNIX = 1 << 13, 1 << 16
_CONNECT_TCP, _CONNECT_UDP = 1 << 1, 1 << 3
_ABSTRACT_SOCKETS, _SIGNALS = 1 << 0, 1 << 1

_libc = ctypes.CDLL(None, use_errno=True)


def _call(number: int, *arguments: int | bytes | None) -> int:
    values = (ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    result: int = _libc.syscall(number, *values)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _free_ports() -> set[int]:
    """The ports that a test's own server may be given, less those on which some service listens already."""
    with open("/proc/sys/net/ipv4/ip_local_port_range") as file:
        first, last = map(int, file.read().split())
    ports = set(range(first, last + 1))
    for table in filter(os.path.exists, (f"/proc/net/{name}" for name in ("tcp", "tcp6", "udp", "udp6"))):
        with open(table) as file:
            rows = [line.split() for line in file][1:]
        # A socket that waits for callers has no remote port.
        ports -= {int(row[1][-4:], 16) for row in rows if row[2].endswith(":0000")}
    return ports


def _restrict(writable: list[str], is_network_open: bool) -> None:
    version = _call(_CREATE_RULESET, None, 0, _ASK_VERSION)

    def known(rights_by_version: dict[int, int]) -> int:
        return sum(rights for since, rights in rights_by_version.items() if version >= since)

    files = known({1: _WRITE_FILE | _REMOVE_OR_MAKE, 2: _MOVE, 3: _TRUNCATE})
    ports, scopes = 0, known({6: _SIGNALS})
    if not is_network_open:
        files |= known({9: _CONNECT_UNIX})
        ports = known({4: _CONNECT_TCP, 10: _CONNECT_UDP})
        scopes |= known({6: _ABSTRACT_SOCKETS})
    handled = struct.pack("=QQQ", files, ports, scopes)
    ruleset = _call(_CREATE_RULESET, handled, len(handled), 0)
    for path in filter(os.path.exists, writable):
        rights = files if os.path.isdir(path) else files & (_WRITE_FILE | _TRUNCATE)
        _call(_ADD_RULE, ruleset, _PATH_RULE, struct.pack("=Qi", rights, os.open(path, os.O_PATH)), 0)
    for port in _free_ports() if ports else ():
        _libc.syscall(_ADD_RULE, ruleset, _PORT_RULE, struct.pack("=QQ", ports, port), 0)
    _libc.prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _call(_RESTRICT_SELF, ruleset, 0)


if __name__ == "__main__":
    import signal

    _end = sys.argv.index("--")
    _restrict(sys.argv[2:_end], is_network_open=sys.argv[1] == "open")
    # Python ignores these, and the program would inherit that.
    for _number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(_number, signal.SIG_DFL)
    os.execv(sys.argv[_end + 1], sys.argv[_end + 1 :])
