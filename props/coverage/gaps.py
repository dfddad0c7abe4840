#!/usr/bin/env python3
"""Reads `llvm-cov export` from standard input, and fails on a gap that is not explained.

llvm-cov's own summary takes the best one instantiation of each template. Here an outcome counts if
any instantiation shows it. A gap is explained by a comment "Not covered: WHY" just above it.
"""
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Goal:
    measure: str
    line: int
    met: bool


def goals_of(file: dict[str, Any]) -> Iterator[Goal]:
    branches = defaultdict(list)
    for branch in file["branches"]:
        branches[tuple(branch[:4])].append(branch[4:6])
    for place, counts in branches.items():
        taken = [any(outcome) for outcome in zip(*counts)]
        if any(taken) or is_unreached(file, place):
            yield from (Goal("branches", place[0], met) for met in taken)

    decisions = defaultdict(list)
    for record in file["mcdc_records"]:
        decisions[tuple(record[:4])].append(record[-1])
    for place, conditions in decisions.items():
        yield from (Goal("MC/DC conditions", place[0], any(shown)) for shown in zip(*conditions))


def is_unreached(file: dict[str, Any], place: tuple[int, ...]) -> bool:
    """A condition that is constant has no counts either, and is not a branch."""
    around = max(each for each in file["segments"] if tuple(each[:2]) < place[:2] and each[3])
    return bool(around[2] == 0)


def main() -> None:
    totals: dict[str, list[bool]] = defaultdict(list)
    unexplained = 0
    for file in json.load(sys.stdin)["data"][0]["files"]:
        path = Path(file["filename"])
        lines = path.read_text().splitlines()
        is_judge = path.parent.name == "check"
        for goal in goals_of(file):
            totals[goal.measure + " in the judge" * is_judge].append(goal.met)
            if not goal.met and not is_judge:
                reason = lines[goal.line - 2].partition("// Not covered: ")[2]
                if lines[goal.line - 1].lstrip().startswith("assert("):
                    reason = "an assertion never fails."
                unexplained += not reason
                print(f"{path.name}:{goal.line}: {goal.measure}: {reason or 'NOT EXPLAINED'}")
    for measure, results in totals.items():
        print(f"{sum(results)} of {len(results)} {measure}")
    if unexplained or not totals:
        raise SystemExit("Add a test for each gap, or explain it where it stands.")


if __name__ == "__main__":
    main()
