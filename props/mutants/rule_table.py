#!/usr/bin/env python3
"""Prints docs/rules.md. Fails on a rule with no mutant, or with no trace or test, on a tag that
names no rule, and on a mutant that no longer applies."""
import re
from pathlib import Path

from mutants import ROOT, read_mutants

ID = r"\b[A-Z]{3,}-\d+\b"


def tagged(pattern: str, tag_lines: str) -> dict[Path, set[str]]:
    return {path: set(re.findall(ID, " ".join(re.findall(tag_lines, path.read_text(), re.M))))
            - {"UTF-8", "UTF-16"} for path in sorted(ROOT.glob(pattern))}


def main() -> None:
    rules = re.findall(rf"^- \*\*({ID})\*\*", (ROOT / "SPEC.md").read_text(), re.M)
    traces = tagged("corpus/rules/*.trace", r"^rule .*")
    tests = tagged("props/**/*.cpp", r"// .*")
    mutants = read_mutants()
    for mutant in mutants:
        mutant.mutated_files()
    used = {mutant.rule for mutant in mutants}.union(*traces.values(), *tests.values())
    if unknown := used - set(rules):
        raise SystemExit(f"These name no rule: {' '.join(sorted(unknown))}")

    print("# Rule coverage\n\nFrom each rule of [SPEC.md](../SPEC.md) to its traces in "
          "`corpus/rules`, its own tests under `props`,\nand its mutants. `ci/rules` prints this "
          "page.\n\n| Rule | Traces | Tests | Mutants |\n|---|---|---|---|")
    for rule in rules:
        cells = [[path.stem for path, tags in traces.items() if rule in tags],
                 [path.name for path, tags in tests.items() if rule in tags],
                 [mutant.name for mutant in mutants if mutant.rule == rule]]
        if not (cells[0] or cells[1]) or not cells[2]:
            raise SystemExit(f"{rule} needs a mutant, and a trace or a test")
        print("|", " | ".join([rule, *map(", ".join, cells)]), "|")


if __name__ == "__main__":
    main()
