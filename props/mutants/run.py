#!/usr/bin/env python3
"""Plants each mutant, and prints what kills it. Fails if one survives, or if the checker's findings
are too many or too often under another rule."""
import argparse
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from mutants import BUILD, ROOT, Mutant, Workshop, check, read_mutants

TEST_SECONDS = 120


@dataclass
class Result:
    mutant: Mutant
    killer: str = ""
    rules: list[str] = field(default_factory=list)
    commands: int = 0


def fails(words: list[str], folder: Path) -> bool:
    """A test that runs out of time has shown nothing."""
    try:
        return subprocess.run(words, cwd=folder, capture_output=True, timeout=TEST_SECONDS,
                              env={**os.environ, "RC_PARAMS": "seed=1 noshrink=1"}).returncode != 0
    except subprocess.TimeoutExpired:
        return False


def test_words(program: Path, test: str) -> list[str]:
    return [str(program), *(["--gtest_fail_fast"] if test.endswith("_test.cpp") else [])]


@cache
def require_passing_test(target: str, test: str) -> None:
    if fails(test_words(BUILD / "bin" / target, test), BUILD):
        raise SystemExit(f"{target} fails with no mutant")


def try_mutant(mutant: Mutant, seed: int, libfuzzer: bool) -> Result:
    result = Result(mutant)
    with tempfile.TemporaryDirectory() as name:
        workshop = Workshop([mutant], BUILD, Path(name) / "plain")
        if mutant.kind == "other":
            test, target = mutant.test, workshop.target_of(mutant.test)
            require_passing_test(target, test)
            uses_c_api = "<assoc/assoc.h>" in (ROOT / test).read_text()
            program = workshop.link(target, "ref/c/assoc.cpp" if uses_c_api else test)
            result.killer = Path(test).name * fails(test_words(program, test), workshop.folder)
            return result
        _, rows = check(workshop.checker(), mutant.port, "--seed", str(seed))
        if rows:
            result.killer, result.rules = "check", [row["name"] for row in rows]
            lines = rows[0]["failures"][0]["trace"].splitlines()
            result.commands = sum(line.split()[0] not in ("rule", "schedule", "tries", "}")
                                  for line in lines)
        if libfuzzer and mutant.kind == "behaviour":
            workshop = Workshop([mutant], ROOT / "build/fuzz", Path(name) / "instrumented")
            program = workshop.link("fuzz_store", "fuzz/ports/dense_port.cpp")
            result.killer *= fails([str(program), "-max_total_time=60", "-timeout=2"],
                                   workshop.folder)
    return result


def judge(results: list[Result], is_whole_set: bool) -> None:
    survivors = [each.mutant.name for each in results if not each.killer]
    checked = [each for each in results if each.mutant.kind != "other"]
    one_row = sum(len(each.rules) == 1 for each in checked)
    named = sum(each.mutant.rule in each.rules for each in checked)
    print(f"\n{len(results) - len(survivors)} of {len(results)} are killed. Of the {len(checked)} "
          f"that a trace can show, {one_row} fail exactly one row, and {named} fail the rule that "
          "they name.")
    if survivors:
        raise SystemExit(f"Survivors: {' '.join(survivors)}")
    if is_whole_set and (one_row < 0.9 * len(checked) or named < 0.85 * len(checked)):
        raise SystemExit("At least 90% must fail one row, and 85% the rule that they name.")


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
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        ports = sorted({each.port for each in mutants if each.kind != "other"})
        if any(pool.map(lambda port: check(BUILD / "bin/assoc", port)[0], ports)):
            raise SystemExit("A port fails with no mutant.")
        print("| Mutant | Rule | Killed by | Rows that fail | Commands |\n" + "|---" * 5 + "|")
        results = []
        jobs = [(each, run + 1) for each in mutants for run in range(options.runs)]
        for result in pool.map(lambda job: try_mutant(job[0], job[1], options.libfuzzer), jobs):
            results.append(result)
            print(f"| {result.mutant.name} | {result.mutant.rule} | {result.killer or 'SURVIVES'} "
                  f"| {' '.join(result.rules)} | {result.commands or ''} |", flush=True)
    judge(results, not options.names)


if __name__ == "__main__":
    main()
