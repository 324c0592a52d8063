"""Rewrites the results in docs/fidelity.md, and all of docs/fidelity-cases.md.

python -m fidelity.tables              from tests/; scores the tuning cases
python -m fidelity.tables --held-out   the held-out cases too; do this once the model is finished
"""

import re
import statistics
import sys

from fidelity.recordings import HERE, cases, compare, recording_of, score

from gmp_tui.realgo import agreement_table as wording

DOCS = HERE.parents[1] / "docs"
PLACES = {"cores": "Two real cores", "guest": "The guest"}
HEADINGS = ("Set", "Cases", "Figures that agree", "Median error", "Exact orders and outcomes")
CASES_PAGE = """# Fidelity, case by case

`tests/fidelity/tables.py` writes this page. The method is in [fidelity.md](fidelity.md)."""


def markdown(headings, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def summary(purpose, compared):
    exact, agreeing, error = score([f for figures in compared.values() for f in figures])
    share = f"{sum(agreeing)} of {len(agreeing)} ({statistics.mean(agreeing):.0%})"
    orders = f"{sum(exact)} of {len(exact)}" if exact else "none"
    return purpose, str(len(compared)), share, f"{error:.1%}", orders


def details(compared):
    rows = [(name, *wording.cells(f)) for name, figures in compared.items() for f in figures]
    return markdown(("Case", *wording.HEADINGS), rows)


def provenance(place):
    recordings = [recording_of(case) for case in (HERE / place).glob("*/*.toml")]
    hosts, versions = (sorted({found[key] for found in recordings}) for key in ("host", "go"))
    return f"Recorded on {', and on '.join(hosts)}, with {', '.join(versions)}."


def write(purposes):
    page, cases_page = (DOCS / "fidelity.md").read_text(encoding="utf-8"), [CASES_PAGE]
    for place, heading in PLACES.items():
        sets = {p: {case.stem: compare(case) for case in cases(place, p)} for p in purposes}
        table = markdown(HEADINGS, [summary(*scored) for scored in sets.items()])
        between_markers = rf"(?s)(?<=<!-- results: {place} -->\n).*?(?=<!-- end -->)"
        page = re.sub(between_markers, f"\n{table}\n\n{provenance(place)}\n\n", page, count=1)
        for purpose, compared in sets.items():
            cases_page += [f"## {heading}: {purpose} cases", details(compared)]
    (DOCS / "fidelity.md").write_text(page, encoding="utf-8")
    (DOCS / "fidelity-cases.md").write_text("\n\n".join(cases_page) + "\n", encoding="utf-8")


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            write(["tuning"])
        case ["--held-out"]:
            write(["held-out", "tuning"])
        case _:
            sys.exit(__doc__)
