"""Tell whether some program has a file open for writing."""

import os
import signal
import sys
from contextlib import suppress


def is_open_for_writing(path: str) -> bool:
    """What a program writes through such a handle would be lost once the file is replaced."""
    # Windows refuses to replace an open file by itself.
    if sys.platform == "win32" or not os.path.isfile(path):
        return False
    if sys.platform == "linux":
        import fcntl

        # The kernel grants a read lease only on a file with no writer, and only to the file's owner.
        with suppress(OSError), open(path, "rb") as file:
            # The usual signal for a broken lease would end vcsdd, and this one is ignored.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            try:
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                return True
            return False
    import psutil

    # macOS does not say how a file was opened, so a reader counts too.
    return any(
        file.path == path and getattr(file, "mode", "w") != "r"
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
    )
