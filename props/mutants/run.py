#!/usr/bin/env python3
"""Plants each mutant, and prints what kills it, how soon, and the length of the shrunk trace."""
import argparse
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutants import ROOT, Mutant, Workshop, read_mutants

PORT_SOURCE = "fuzz/ports/dense_port.cpp"
LIMIT = 10


def timed_failure(words: list[str], folder: Path, limit: float) -> str:
    """The seconds in which the program failed, or nothing if it passed. A hang is a failure."""
    start = time.monotonic()
    try:
        status = subprocess.run(words, cwd=folder, capture_output=True, timeout=limit,
                                env={**os.environ, "RC_PARAMS": "seed=1 noshrink=1"}).returncode
    except subprocess.TimeoutExpired:
        return "hangs"
    return f"{time.monotonic() - start:.1f} s" if status != 0 else ""


def search(workshop: Workshop, program: Path, *words: str) -> str:
    """The time, shrinking included, and the trace's length, or nothing if no rule was broken."""
    report = workshop.folder / "report.json"
    seconds = timed_failure([str(program), *words, "--port", workshop.mutant.port, "--fail-fast",
                             "--jobs", "1", "--timeout", "1", "--json", str(report)],
                            workshop.folder, 300)
    for row in json.loads(report.read_text())["ports"][0]["results"]:
        if row["verdict"] == "fail":
            lines = row["failures"][0]["trace"].splitlines()
            length = sum(line.split()[0] not in ("rule", "}") for line in lines)
            return f"{seconds}, {length}"
    return ""


def properties(workshop: Workshop) -> str:
    test = workshop.mutant.test
    uses_c_api = "<assoc/assoc.h>" in (ROOT / test).read_text()
    program = workshop.link(workshop.target_of(test), "ref/c/assoc.cpp" if uses_c_api else test)
    options = ["--gtest_fail_fast"] if test.endswith("_test.cpp") else []
    limit = 30 if workshop.mutant.kind == "other" else 3
    return timed_failure([str(program), *options], workshop.folder, limit)


def try_mutant(mutant: Mutant, runs: int, libfuzzer: bool) -> tuple[bool, list[str]]:
    with tempfile.TemporaryDirectory() as name:
        workshop = Workshop(mutant, ROOT / "build/release", Path(name) / "plain")
        cells = {"properties": properties(workshop)}
        killed = bool(cells["properties"])
        if mutant.kind != "other":
            program = workshop.link("assoc", PORT_SOURCE)
            cells["corpus"] = search(workshop, program, "check", "--traces", "0")
            command = "fuzz" if mutant.kind == "behaviour" else "stress"
            results = [search(workshop, program, command, "--seconds", str(LIMIT), "--seed",
                              str(seed + 1)) for seed in range(runs)]
            cells[command] = "; ".join(result or "SURVIVES" for result in results)
            killed = all(results)
        if libfuzzer and mutant.kind == "behaviour":
            workshop = Workshop(mutant, ROOT / "build/fuzz", Path(name) / "instrumented")
            program = workshop.link("fuzz_store", PORT_SOURCE)
            found = timed_failure([str(program), "-max_total_time=60", "-timeout=2"],
                                  workshop.folder, 300)
            cells["fuzz"] += f"; libFuzzer {found or 'SURVIVES'}"
            killed = killed and bool(found)
    return killed, [cells.get(column, "") or ("no" if column in cells else "")
                    for column in ("corpus", "properties", "fuzz", "stress")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these mutants")
    parser.add_argument("--runs", type=int, default=1, help="seeds that must each kill it")
    parser.add_argument("--libfuzzer", action="store_true", help="libFuzzer must kill it too")
    options = parser.parse_args()
    mutants = [each for each in read_mutants() if each.name in options.names or not options.names]
    if len(mutants) < len(options.names):
        parser.error("one of those names no mutant")
    for mutant in mutants:
        mutant.mutated_files()

    print("| Mutant | Rule | Corpus | Properties | Fuzzing | Stress |\n" + "|---" * 6 + "|")
    survivors = []
    # A race needs the cores to itself.
    for racing, workers in ((False, os.cpu_count()), (True, 1)):
        batch = [mutant for mutant in mutants if (mutant.kind == "race") == racing]
        with ThreadPoolExecutor(workers) as pool:
            results = pool.map(lambda m: try_mutant(m, options.runs, options.libfuzzer), batch)
            for mutant, (killed, cells) in zip(batch, results):
                print("|", " | ".join([mutant.name, mutant.rule, *cells]), "|", flush=True)
                survivors += [] if killed else [mutant.name]
    if survivors:
        raise SystemExit(f"Survivors: {' '.join(survivors)}")
    print(f"\nAll {len(mutants)} are killed.")


if __name__ == "__main__":
    main()
