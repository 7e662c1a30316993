"""How time and memory grow with the size of a table."""

import re
from dataclasses import replace

from harness import CORE, FASTCOPY, REALISTIC, TWO_CORES, Bench, Contender
from report import times

FACTOR = 10
STATUS = "SELECT pg_read_file('/proc/self/status');"


def jobs(bench: Bench, source: str) -> dict[str, Contender]:
    """The import reads a file that is named after the table."""
    copy = f"COPY {source} TO '/dev/null'"
    return {
        "export": Contender(f"{copy} (FORMAT csv)", FASTCOPY),
        "parallel export": Contender(f"{copy} (FORMAT csv)", TWO_CORES),
        "parallel zstd": Contender(f"{copy} (FORMAT csv, COMPRESSION zstd)", TWO_CORES),
        "fastcopy_stream": Contender(
            f"SELECT sum(length(c)) FROM (SELECT fastcopy_stream('TABLE {source}') c) s", FASTCOPY),
        "import": Contender(f"COPY loaded FROM '{bench.scratch / source}'", FASTCOPY,
                            before=["TRUNCATE loaded"]),
    }


def peak_megabytes(bench: Bench, job: Contender) -> float:
    """How far a new session's address space grows, which bounds its private memory."""
    *set_up, statement = job.commands("")
    output = bench.server.psql(f"{';'.join(set_up)}; {STATUS} {statement}; {STATUS}")
    before = re.findall(r"VmSize:\s+(\d+)", output)[0]
    peak = re.findall(r"VmPeak:\s+(\d+)", output)[1]
    return (int(peak) - int(before)) / 1024


def growth(bench: Bench) -> None:
    """time and memory at ten times the size (only on request)"""
    table = bench.report.table(
        "Ten times the size", "Memory is the growth of the backend's address space at its peak.",
        "Table and job", "Seconds", "At ten times", "Time per row", "Memory MB", "At ten times MB")
    slowdowns = []
    for name in bench.tables(REALISTIC):
        small = f"w.{name}"
        bench.server.psql(f"""
            CREATE EXTENSION IF NOT EXISTS pg_prewarm;
            CREATE UNLOGGED TABLE loaded (LIKE {small});
            CREATE UNLOGGED TABLE large AS {" UNION ALL ".join([f"TABLE {small}"] * FACTOR)};
            VACUUM (FREEZE, ANALYZE) large;
            SELECT pg_prewarm('large');
            COPY {small} TO '{bench.scratch / small}';
            COPY large TO '{bench.scratch / "large"}';""", CORE)
        for (job, once), tenfold in zip(jobs(bench, small).items(), jobs(bench, "large").values()):
            first, second = replace(bench, rounds=min(bench.rounds, 2)).race(once, tenfold)
            slowdowns.append(second / first / FACTOR)
            table.add(f"{name}, {job}", f"{first:.2f}", f"{second:.2f}", times(slowdowns[-1]),
                      *(f"{peak_megabytes(bench, run):.1f}" for run in (once, tenfold)))
        bench.server.psql("DROP TABLE loaded, large")
        for source in small, "large":
            (bench.scratch / source).unlink()
    if slowdowns:
        bench.report.target("time per row at ten times the size, highest", max(slowdowns), 1.25,
                            at_most=True)
