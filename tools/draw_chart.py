"""Draws docs/limits.png from the views, as an outside tool would: through psqlODBC, as the read-only login.

pip install matplotlib pyodbc
ctdb db reader --user chart --format json | python tools/draw_chart.py
"""

import json
import sys
from pathlib import Path

import pyodbc
from matplotlib.figure import Figure

PICTURE = Path(__file__).parents[1] / "docs" / "limits.png"
PHASES = ("PHASE1", "PHASE2", "PHASE3", "PHASE4")
BANDS = {"50 or less": "#c6dbef", "over 50, under 100": "#6baed6", "100": "#2171b5", "over 100": "#08306b"}
QUERY = """
    SELECT phase,
        CASE WHEN allowed_min <= 50 THEN 0 WHEN allowed_min < 100 THEN 1 WHEN allowed_min = 100 THEN 2 ELSE 3 END,
        count(*)
    FROM ctdb.trial_limits
    WHERE variable = 'platelets' AND scale = '10^9/L' AND for_sex = 'ALL' AND allowed_min IS NOT NULL
    GROUP BY 1, 2
"""


def main() -> None:
    login = json.load(sys.stdin)
    source = "Driver=PostgreSQL Unicode;Server={host};Port={port};Database={database};UID={user};PWD={password}"
    with pyodbc.connect(source.format(**login)) as connection:
        counts = {(phase, band): count for phase, band, count in connection.execute(QUERY)}
    totals = [sum(counts.get((phase, band), 0) for band in range(len(BANDS))) for phase in PHASES]
    labels = [f"Phase {phase[-1]}\n{total:,} trials" for phase, total in zip(PHASES, totals, strict=True)]

    figure = Figure(figsize=(7.2, 3.2), layout="constrained")
    axes = figure.subplots()
    starts = [0.0] * len(PHASES)
    for band, (name, colour) in enumerate(BANDS.items()):
        shares = [counts.get((phase, band), 0) / (total or 1) for phase, total in zip(PHASES, totals, strict=True)]
        bars = axes.barh(labels, shares, left=starts, color=colour, label=name)
        words = [f"{share:.0%}" if share >= 0.04 else "" for share in shares]
        axes.bar_label(bars, words, label_type="center", color="black" if band < 2 else "white", fontsize=9)
        starts = [start + share for start, share in zip(starts, shares, strict=True)]
    axes.set(title="The lowest platelet count that a trial accepts (10⁹/L)", xlim=(0, 1), xticks=[], frame_on=False)
    axes.tick_params(left=False)
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=len(BANDS), frameon=False)
    figure.savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    main()
