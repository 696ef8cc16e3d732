"""The live benchmark's results, as a table, JSON and a chart."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

COLOURS = {"troupe": "#0b7285", "kube-scheduler": "#e8590c", "blind": "#868e96"}
# Each figure's field, title and decimals.
FIGURES = (("pods_per_second", "pods/s", 0), ("p50_ms", "p50 ms", 1), ("p99_ms", "p99 ms", 1),
           ("cpu_ms_per_pod", "CPU ms a pod", 2), ("peak_mib", "peak MiB", 0))


@dataclass
class Result:
    """The blind binder is no process of its own and is not checked, so it lacks the last three."""
    load: str
    scheduler: str
    bound: int
    pods_per_second: float
    p50_ms: float
    p99_ms: float
    cpu_ms_per_pod: float | None = None
    peak_mib: float | None = None
    faults: list[str] | None = None


def shown(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:,.{decimals}f}"


def aligned(rows: list[list[str]]) -> str:
    """The first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)


def table(results: list[Result]) -> str:
    rows = [["load", "scheduler", "bound", *(title for _, title, _ in FIGURES), "faults"]]
    rows += [[each.load, each.scheduler, f"{each.bound:,}",
              *(shown(getattr(each, name), decimals) for name, _, decimals in FIGURES),
              "-" if each.faults is None else str(len(each.faults))] for each in results]
    return "\n".join([aligned(rows), *(f"{each.load}, {each.scheduler}: {fault}"
                                       for each in results for fault in (each.faults or [])[:5])])


def chart(results: list[Result]) -> str:
    """One panel of bars for each figure, side by side."""
    left, panel, longest, pitch = 200, 190, 120, 20
    marks = [f'<text x="8" y="{44 + row * pitch}">{each.load}, {each.scheduler}</text>'
             for row, each in enumerate(results)]
    for column, (name, title, decimals) in enumerate(FIGURES):
        x, values = left + column * panel, [getattr(each, name) for each in results]
        marks.append(f'<text x="{x}" y="20" font-weight="bold">{title}</text>')
        for row, (each, value) in enumerate(zip(results, values)):
            y, width = 32 + row * pitch, longest * value / max(filter(None, values)) if value else 0
            marks.append(f'<rect x="{x}" y="{y}" width="{width:.1f}" height="15" fill="{COLOURS[each.scheduler]}"/>'
                         f'<text x="{x + width + 4:.1f}" y="{y + 12}">{shown(value, decimals)}</text>')
    size = f'width="{left + panel * len(FIGURES)}" height="{40 + pitch * len(results)}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
                      f'<rect {size} fill="white"/>', *marks, "</svg>\n"])


def save(results: list[Result], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_text(json.dumps([asdict(each) for each in results], indent=2) + "\n")
    (folder / "results.svg").write_text(chart(results))
