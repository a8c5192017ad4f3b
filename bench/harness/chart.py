"""A suite's times as an SVG bar chart, legible on light and dark pages."""

from collections.abc import Sequence
from html import escape

from .model import HOWDAH
from .report import Row, time_cell

WIDTH, LABELS, BARS, LINE = 760, 150, 470, 20
STYLE = (
    "text{font:13px system-ui,sans-serif;fill:#1f2328}.title{font-weight:600}.name{text-anchor:end}"
    "rect{fill:#a8b1bb}.howdah{fill:#d9622b}.page{fill:#fff}"
    "@media(prefers-color-scheme:dark){text{fill:#e6edf3}rect{fill:#59636e}.page{fill:#0d1117}}"
)


def svg(rows: Sequence[Row]) -> str:
    """One group of bars for each case, fastest first, scaled to the group's slowest."""
    shapes, y = [], 8
    for row in rows:
        y += LINE
        shapes.append(f'<text class="title" x="12" y="{y - 6}">{escape(row.case.title)}</text>')
        ranked = sorted((result.seconds, name) for name, result in row.finished.items())
        for seconds, name in ranked:
            width = max(BARS * seconds / ranked[-1][0], 1)
            kind = "howdah" if name == HOWDAH else "peer"
            shapes += [
                f'<text class="name" x="{LABELS - 8}" y="{y + 14}">{escape(name)}</text>',
                f'<rect class="{kind}" x="{LABELS}" y="{y + 2}" width="{width:.1f}" height="{LINE - 5}" rx="2"/>',
                f'<text x="{LABELS + width + 6:.1f}" y="{y + 14}">{time_cell(row, name)}</text>',
            ]
            y += LINE
        y += LINE // 2
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y}" width="{WIDTH}" role="img">'
    page = f'<rect class="page" width="{WIDTH}" height="{y}"/>'
    title = "<title>Time of each whole process; shorter is better</title>"
    return "\n".join([head, title, f"<style>{STYLE}</style>", page, *shapes, "</svg>\n"])
