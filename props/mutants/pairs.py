#!/usr/bin/env python3
"""Writes the known failures of one mutant. That list must be green on other seeds, and red both
with a second mutant added and with the first one taken away."""
import argparse
import os
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutants import BUILD, Mutant, Workshop, check, read_mutants


def can_be_combined(first: Mutant, second: Mutant) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        try:
            Workshop([first, second], BUILD, Path(folder))
        except SystemExit:
            return False
    return first.port == second.port


def faults_of(first: Mutant, second: Mutant, seeds: int, size: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        one = Workshop([first], BUILD, Path(name) / "one").checker()
        both = Workshop([first, second], BUILD, Path(name) / "both").checker()
        check(one, first.port, *size, "--write-known-failures", f"{name}/known")
        cases = [(f"not green on seed {seed}", one, seed, 0) for seed in range(2, 2 + seeds)]
        cases += [("not red with the second", both, 1, 1),
                  ("not red without the first", BUILD / "bin/assoc", 1, 1)]
        return [fault for fault, program, seed, status in cases
                if check(program, first.port, *size, "--known-failures", f"{name}/known", "--seed",
                         str(seed), "--fail-fast")[0] != status]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these mutants, two by two")
    parser.add_argument("--pairs", type=int, default=20, help="how many, drawn at random")
    parser.add_argument("--seeds", type=int, default=5, help="on how many each list must be green")
    parser.add_argument("--traces", help="shorten each search to this many traces")
    options = parser.parse_args()
    mutants = [each for each in read_mutants() if each.kind != "other"]
    draw = random.Random(1)
    named = [next(each for each in mutants if each.name == name) for name in options.names]
    pairs = list(zip(named[::2], named[1::2]))
    while not named and len(pairs) < options.pairs:
        first, second = draw.sample(mutants, 2)
        pairs += [(first, second)] if can_be_combined(first, second) else []
    size = ["--traces", options.traces] if options.traces else []
    has_failed = False
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda pair: faults_of(pair[0], pair[1], options.seeds, size), pairs)
        for (first, second), faults in zip(pairs, results):
            print(f"{first.name} + {second.name}: {'; '.join(faults) or 'right'}", flush=True)
            has_failed = has_failed or bool(faults)
    raise SystemExit(has_failed)


if __name__ == "__main__":
    main()
