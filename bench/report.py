"""Results: shown line by line as they come, and kept as Markdown."""

import statistics
import time
from collections.abc import Collection
from dataclasses import dataclass, field


def times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 3 else f"{ratio:.1f}x"


def rate(size: int, seconds: float) -> str:
    """In MB/s."""
    return f"{size / seconds / 1e6:,.0f}"


@dataclass
class Table:
    title: str
    note: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]] = field(default_factory=list)

    def line(self, cells: tuple[str, ...]) -> str:
        first = cells[0].ljust(max(len(self.columns[0]), 28))
        rest = (cell.rjust(max(len(column), 7))
                for cell, column in zip(cells[1:], self.columns[1:], strict=True))
        return "| " + " | ".join([first, *rest]) + " |"

    def add(self, *cells: str) -> None:
        self.rows.append(cells)
        print(self.line(cells), flush=True)

    def markdown(self) -> str:
        rule = "|---|" + "---:|" * (len(self.columns) - 1)
        lines = [self.line(self.columns), rule, *map(self.line, self.rows)]
        return f"## {self.title}\n\n{self.note}\n\n" + "\n".join(lines) + "\n"


class Report:
    def __init__(self) -> None:
        self.started = time.monotonic()
        self.tables: list[Table] = []
        self.targets = Table("Targets", "Each figure beside its target.",
                             ("Figure".ljust(62), "Measured", "Target".rjust(14), "Met"))

    def progress(self, text: str) -> None:
        print(f"\n[{time.monotonic() - self.started:3.0f} s] {text}", flush=True)

    def table(self, title: str, note: str, *columns: str) -> Table:
        table = Table(title, note, columns)
        self.tables.append(table)
        self.progress(title)
        print(table.line(columns), flush=True)
        return table

    def target(self, figure: str, ratio: float, goal: float, at_most: bool = False) -> None:
        met = ratio <= goal if at_most else ratio >= goal
        wanted = f"at {'most' if at_most else 'least'} {goal:g}x"
        self.targets.rows.append((figure, times(ratio), wanted, "yes" if met else "NO"))
        print(f"  {figure}: {times(ratio)}, target {wanted}{'' if met else '  MISSED'}", flush=True)

    def mean_target(self, figure: str, ratios: Collection[float], goal: float,
                    floor: float = 0) -> None:
        """A target for the geometric mean, and perhaps one for the lowest ratio."""
        if ratios:
            self.target(f"{figure}, geometric mean of {len(ratios)}",
                        statistics.geometric_mean(ratios), goal)
        if ratios and floor:
            self.target(f"{figure}, lowest", min(ratios), floor)

    def markdown(self) -> str:
        return "\n".join(table.markdown() for table in [self.targets, *self.tables] if table.rows)
