"""A file system that really fills up."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

from .environment import missing


@contextlib.contextmanager
def small_disk(options):
    """An empty tmpfs, with mount options such as size=1m, that the server can write to.

    It is mounted in a namespace of its own, which needs no privilege and ends
    with the process that holds it.
    """
    as_server = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}
    script = 'mount -t tmpfs -o "$1" tmpfs "$2" && echo mounted && cat'
    with tempfile.TemporaryDirectory(prefix="fastcopy-disk.") as point, subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "-", options, point],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/", **as_server) as holder:
        if not holder.stdout.readline():
            missing("Support for user namespaces")
        yield Path(f"/proc/{holder.pid}/root{point}")
