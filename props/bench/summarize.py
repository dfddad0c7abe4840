#!/usr/bin/env python3
"""Prints the ratios in some runs of the benchmark as Markdown tables."""
import argparse
import json
from collections import defaultdict
from statistics import geometric_mean, median
from typing import Any, Callable, Iterable, NamedTuple

PEERS = ("objc4", "glib", "striped")
LAYOUTS = ("", ", mixed", ", varied", ", integers")
Result = dict[str, Any]
Times = dict[str, float]


class Case(NamedTuple):
    row: str
    owners: int
    keys: int
    order: str
    atomic: int
    threads: int
    shared: int
    layout: int


def read(paths: list[str]) -> list[Result]:
    """One result for each case, with the NAME:VALUE parts of its name as fields.

    Other work on the machine can only slow one thread, so its time is the least of the repetitions.
    It can also keep two threads out of each other's way, so theirs is the median.
    """
    repetitions: dict[str, list[Result]] = defaultdict(list)
    for path in paths:
        with open(path, encoding="utf-8") as file:
            for result in json.load(file)["benchmarks"]:
                if result["run_type"] == "iteration":
                    repetitions[result["name"]].append(result)
    for result, *others in repetitions.values():
        times = [each.get("ns", each["real_time"]) for each in (result, *others)]
        result["real_time"] = min(times) if result["threads"] == 1 else median(times)
        result["suite"], *parts = result["name"].split("/")
        for name, _, value in (part.partition(":") for part in parts):
            result.setdefault(name, int(value) if value.isdigit() else value)
    return [results[0] for results in repetitions.values()]


def cases_in(results: list[Result]) -> dict[Case, Times]:
    cases: dict[Case, Times] = defaultdict(dict)
    for result in results:
        if result["suite"] == "op":
            case = Case(*(result[field] for field in Case._fields))
        elif result["suite"] == "cycle":
            case = Case("cycle", result["owners"], result["keys"], "allocation", 0, 1, 0, 0)
        else:
            continue
        cases[case][result["who"]] = result["real_time"]
    return cases


def table(title: str, heads: str, rows: Iterable[Iterable[object]]) -> None:
    lines = [" | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell)
                        for cell in row) for row in rows]
    if lines:
        print(f"\n{title}\n\n| {heads} |\n" + "|---" * (heads.count("|") + 1) + "|")
        print("\n".join(f"| {line} |" for line in lines))


def lead(times: Times, who: str = "c") -> float:
    return min(times[peer] for peer in PEERS if peer in times) / times[who]


def label(case: Case) -> str:
    return f"{case.owners:,} x {case.keys}, {case.order}{LAYOUTS[case.layout]}"


def operations(cases: dict[Case, Times], every_case: bool) -> None:
    def having(test: Callable[[Case], bool]) -> dict[Case, Times]:
        return {case: times for case, times in cases.items() if test(case)}

    plain = having(lambda case: not case.atomic and case.threads == 1)
    rows = []
    for row in dict.fromkeys(case.row for case in plain):
        own = {case: times for case, times in plain.items() if case.row == row}
        least = min(own, key=lambda case: lead(own[case]))
        counted = having(lambda case: (case.row, case.atomic, case.threads) == (row, 1, 1))
        means = [geometric_mean(lead(times, who) for times in group.values()) if group else 0
                 for group, who in ((own, "c"), (own, "cpp"), (counted, "c"), (own, "floor"))]
        rows.append([row, *(f"{mean:.2f}" if mean else "" for mean in means),
                     f"{sum(lead(times) < 0.9 for times in own.values())} of {len(own)}",
                     f"{lead(own[least]):.2f} ({label(least)})"])
    table("Lead over the fastest peer in each case, as a geometric mean",
          "Row | C API | C++ API | C, atomic counts (one key, random) | No store "
          "| C, cases below 0.9x | C, least (owners x keys, order)", rows)

    def mean_lead(row: str, order: str, one_key: bool) -> str:
        leads = [lead(times) for case, times in plain.items()
                 if (case.row, case.order, case.keys == 1) == (row, order, one_key)]
        return f"{geometric_mean(leads):.2f}" if leads else ""

    table("The C API's lead, by order and number of keys",
          "Row | Random, one key | Random, several | Allocation, one key | Allocation, several",
          ([row[0], *(mean_lead(row[0], order, one_key) for order in ("random", "allocation")
                      for one_key in (True, False))] for row in rows))

    everyone = ("c", "cpp", *PEERS, "floor")
    table("Nanoseconds, on one thread with plain counts",
          "Row | Owners x keys, order | C | C++ | objc4 | GLib | Striped | No store | Lead",
          ([case.row, label(case), *(times[who] for who in everyone), lead(times)]
           for case, times in plain.items()
           if every_case or label(case) == "1,000 x 1, random"))

    def scaling(case: Case) -> object:
        alone = cases.get(case._replace(threads=1, shared=0, layout=0))
        return f"{alone['c'] / cases[case]['c']:.2f}" if alone else ""

    table("Two threads, one key each owner",
          "Row | Owners | Which | Throughput over one thread | Lead",
          ([case.row, f"{case.owners:,}",
            ("shared" if case.shared else "separate") + LAYOUTS[case.layout],
            scaling(case), lead(times)]
           for case, times in having(lambda case: case.threads == 2).items()))


def against_baseline(cases: dict[Case, Times]) -> None:
    gains: dict[str, dict[Case, float]] = defaultdict(dict)
    for case, times in cases.items():
        if "baseline" in times:
            groups = [case.row if case.threads == 1 else f"{case.row}, two threads"]
            if case.row in ("get", "replace") and 5 <= case.keys <= 13 and case.owners >= 200_000:
                groups += [] if case.layout == 2 else [f"{case.row}, 5 to 13 keys, large crowds"]
            for group in groups:
                gains[group][case] = times["baseline"] / times["c"]
    table("The baseline's time over the C API's", "Row | Geometric mean | Least | Where",
          ([group, f"{geometric_mean(each.values()):.2f}", f"{min(each.values()):.2f}",
            label(min(each, key=each.__getitem__))] for group, each in gains.items()))


def repeatability(runs: list[dict[Case, Times]]) -> None:
    agreed: dict[tuple[int, int], list[bool]] = defaultdict(list)
    for case in runs[0] if len(runs) > 1 else ():
        times = [run[case]["c"] for run in runs]
        agreed[case.threads, case.owners].append(max(times) <= 1.1 * min(times))
    table("Cases in which the runs agree to a tenth on the C API's time",
          "Threads | Owners | Cases",
          ([threads, f"{owners:,}", f"{sum(each)} of {len(each)}"]
           for (threads, owners), each in sorted(agreed.items())))


def extremes(suites: dict[str, list[Result]]) -> None:
    memory: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)
    for r in suites["memory"]:
        memory[r["owners"], r["keys"]][r["who"]] = f"{r['bytes']:.0f} ({r['returned']:.0%})"
    table("Resident bytes for each owner (and the share that comes back)",
          "Owners | Keys | C | objc4 | GLib | Striped",
          ([f"{owners:,} to {2 * owners:,}", keys, *(row[who] for who in ("c", *PEERS))]
           for (owners, keys), row in memory.items()))

    figures: list[tuple[str, float]] = []
    strides: dict[int, float] = {r["bytes"]: r["real_time"] for r in suites["stride"]}
    if strides:
        worst = max(strides, key=lambda stride: strides[stride])
        figures.append((f"Get at the worst power-of-two stride (2^{worst.bit_length() - 1}), "
                        "over stride 48", strides[worst] / strides[48]))
    churn = {(r["pairs"], r["keys"]): r["real_time"] for r in suites["churn"]}
    figures += [(f"Get after a million set and set-nil pairs, over before ({keys}-key owners)",
                 time / churn[0, keys]) for (pairs, keys), time in churn.items() if pairs]
    if suites["fill"]:
        longest = {r["who"]: r["longest_us"] for r in suites["fill"] if r["each"]}
        figures += [("Longest set among a million owners: objc4's over ours",
                     longest["objc4"] / longest["c"]),
                    ("Filling and then draining a million owners: lead",
                     lead({r["who"]: r["real_time"] for r in suites["fill"] if not r["each"]}))]
    checker = {r["what"]: r["real_time"] for r in suites["checker"]}
    if checker:
        figures += [("Generating, running and judging a trace, over the bare model",
                     checker["whole_loop"] / checker["bare_model"]),
                    ("Round trips through a pipe, as a share of a bare ping-pong",
                     checker["ping_pong"] / checker["through_a_pipe"])]
    replay = suites["replay"]
    figures += [(f"Replay of {large['commands']:,} commands, over a tenth as many",
                 large["real_time"] / small["real_time"])
                for small, large in zip(replay, replay[1:])]
    objects = {(r["row"], r["who"]): r["real_time"] for r in suites["objects"]}
    figures += [(f"{row}: GNUstep's time over {who}'s", objects[row, "gnustep"] / time)
                for (row, who), time in objects.items() if who != "gnustep"]
    table("Other ratios", "Measure | Ratio", ([name, f"{ratio:.2f}"] for name, ratio in figures))


def plot(cases: dict[Case, Times], path: str) -> None:
    import matplotlib.pyplot as pyplot  # type: ignore

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
    for axis, row in zip(axes, ("get", "replace", "first_set")):
        line = {case.owners: times for case, times in cases.items()
                if case == Case(row, case.owners, 1, "random", 0, 1, 0, 0)}
        for who in ("c", *PEERS):
            axis.loglog(list(line), [times[who] for times in line.values()], marker="o",
                        label="assoc (C API)" if who == "c" else who)
        axis.set(title=row, xlabel="owners", ylabel="ns")
    axes[0].legend()
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", help="Google Benchmark's JSON output")
    parser.add_argument("--all", action="store_true", help="list every case")
    parser.add_argument("--plot", metavar="SVG", help="plot cost against owners")
    options = parser.parse_args()
    results = read(options.results)
    suites: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        suites[result["suite"]].append(result)
    cases = cases_in(results)
    operations(cases, options.all)
    against_baseline(cases)
    repeatability([cases_in(read([path])) for path in options.results])
    extremes(suites)
    if options.plot:
        plot(cases, options.plot)


if __name__ == "__main__":
    main()
