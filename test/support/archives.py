"""Compressed exports, as the usual programs see them."""

import subprocess

from .environment import need_program
from .resources import wait_until_waiting

SUFFIXES = {"gzip": ".gz", "zstd": ".zst", "lz4": ".lz4"}
METHODS = list(SUFFIXES)


def decompress(method, archive):
    """The contents, or None if the method's program refuses the archive."""
    if method == "none":
        return archive
    result = subprocess.run([need_program(method), "-dc"], input=archive, capture_output=True)
    # gzip's status 2 is only a warning.
    assert result.returncode != 2, result.stderr
    return result.stdout if result.returncode == 0 else None


def create_notes(wire, rows):
    """A table "notes" of about 110 bytes a row, with quotes and newlines, that halves in size."""
    wire.run(f"""CREATE TABLE notes AS
                 SELECT i id, md5(i::text) || E' "a",\\nb ' || repeat(md5(i || 'x'), i % 5) note
                 FROM generate_series(1, {rows}) i""")


def snapshot(directory):
    """Everything below a directory, hidden files too."""
    return {str(path.relative_to(directory)): path.is_file() and path.read_bytes()
            for path in directory.rglob("*")}


def failing_at(row):
    """A query for the notes that divides by zero on reaching this row."""
    return f"(SELECT id, note FROM notes WHERE 1 / (id - {row}) < 2)"


def start_and_hold(wire, blocker, row, destination):
    """Start a COPY of the notes, and return when it waits before this row.

    It goes on after release(blocker).
    """
    blocker.run("SELECT pg_advisory_lock(1)")
    wire.send_query(f"""COPY (SELECT id, note FROM notes WHERE CASE WHEN id = {row}
        THEN pg_advisory_xact_lock(1)::text = '' ELSE true END) TO {destination}""")
    wait_until_waiting(blocker, wire.pid, "advisory")


def release(blocker):
    blocker.run("SELECT pg_advisory_unlock(1)")
