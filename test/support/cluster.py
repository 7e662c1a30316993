"""Throwaway clusters, made by scripts/server."""

import itertools
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

import psycopg

from .environment import ROOT
from .wire import Wire

SETTINGS = {
    # A synchronized scan may start in mid-table, and no two outputs agree.
    "synchronize_seqscans": "off",
    # Its scans and snapshots would disturb tests that count either.
    "autovacuum": "off",
    "jit": "off",
}
CRASH = re.compile(r".*(terminated by signal (?!3|9|13|15)|PANIC:|TRAP:"
                   r"|WARNING: .*(leak|was not closed|not closed at)).*")
serial = itertools.count()


def wait_for(condition, seconds=60):
    """Poll until condition() is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def startup_options(settings):
    return " ".join(f"-c {name}=" + re.sub(r"([\\ ])", r"\\\1", str(value))
                    for name, value in (settings or {}).items())


class Cluster:
    """A running server with the extension in its database "postgres"."""

    def __init__(self, settings=None, standby_of=None):
        self.name = f"pytest-{os.getpid()}-{next(serial)}"
        self.settings = {**SETTINGS, **(settings or {})}
        self.env = dict(standby_of.env if standby_of else os.environ)
        self.log_checked = 0
        try:
            self.start("standby" if standby_of else "start")
        except BaseException:
            self.stop()
            raise

    def script(self, *arguments):
        command = [ROOT / "scripts/server", "-n", self.name, *arguments]
        return subprocess.check_output(command, env=self.env, text=True)

    def start(self, command):
        settings = (f"{name}={value}" for name, value in self.settings.items())
        for line in self.script(command, *settings).splitlines():
            verb, *words = shlex.split(line)
            if verb == "export":
                self.env.update(word.split("=", 1) for word in words)
        self.host = self.env["PGHOST"]
        self.port = int(self.env["PGPORT"])
        self.data = Path(self.env["FASTCOPY_DATA"])
        self.log = Path(self.env["FASTCOPY_LOG"])

    def restart(self, settings=None):
        self.settings.update(settings or {})
        self.start("start")

    def stop(self):
        self.script("stop")

    def connect(self, settings=None, user="postgres", dbname="postgres"):
        """A psycopg connection in autocommit mode."""
        return psycopg.connect(host=self.host, port=self.port, user=user,
                               dbname=dbname, autocommit=True,
                               options=startup_options(settings),
                               prepare_threshold=None)

    def wire(self, settings=None, user="postgres", dbname="postgres"):
        return Wire(self.host, self.port, user=user, database=dbname,
                    options=startup_options(settings))

    def run(self, *command, settings=None, input=None):
        """Run a client program such as psql, and return its output."""
        env = {**self.env, "PGOPTIONS": startup_options(settings)}
        return subprocess.check_output(command, env=env, input=input)

    def load(self, path, *arguments):
        self.run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", path, *arguments)

    def check_log(self):
        """Fail on a crash or a leak warning logged since the last call."""
        with self.log.open("rb") as log:
            log.seek(self.log_checked)
            lines = log.read().decode(errors="replace").splitlines()
            self.log_checked = log.tell()
        assert not [line for line in lines if CRASH.match(line[:500])]
