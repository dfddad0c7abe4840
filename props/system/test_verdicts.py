#!/usr/bin/python3
"""Correct ports pass however odd they are, and faulty ones fail however they hide."""
import os
import re
import unittest

from harness import ASSOC, NO_THREADS, ROOT, SAMPLE, Case

RACE = "new o\nnew v\nset o k v retain\nrelease v\nthread { get o k }\nthread { set o k nil }\n"
ONE_PROCESSOR = ("taskset", "-c", min(os.sched_getaffinity(0)))


class CorrectPorts(Case):
    def test_unusual_ports_pass(self):
        self.env["QUIRKS"] = "shuffled eager-reuse no-flag recursive-lock oldest-first"
        self.assertEqual(self.verdicts("check", *SAMPLE)["THREAD-2"], "pass")
        self.assertGreater(self.report["work"]["overlapping"], 10_000)
        for quirks, level in (("backwards", "safe"), ("eager-reuse closes-descriptors", "safe"),
                              ("every-get-autoreleases shuffled", "core")):
            self.env["QUIRKS"] = quirks
            self.assoc("fuzz", *SAMPLE, "--traces", 100_000, "--seed", 1, "--level", level)
            self.assoc("stress", *SAMPLE, "--traces", 8, "--seed", 1, "--level", level)

    def test_damage_from_a_waived_rule_is_not_blamed_on_a_later_trace(self):
        self.env["BUG"] = "late-entries-outlast-a-reset"
        trace = self.write("a.trace", "new o\nnew v\non dealloc v { set o k o assign }\n"
                           "set o k v retain\nrelease v\nreset\nnew p\nget p k\n")
        self.assoc("replay", trace, *SAMPLE, status=1)
        self.assertIn("calls on DEALLOC-7",
                      self.assoc("replay", trace, *SAMPLE, "--level", "objc4", status=3))

    def test_many_lists_are_no_flood(self):
        self.assoc("replay", self.write(
            "a.trace", "new o\nnew v\nrepeat 1800 {\nset o k+ v assign\nlist o\n}\n"))

    def test_a_pass_does_not_claim_what_no_trace_can_show(self):
        rows = self.rows("check", "--traces", 20)
        self.assertEqual((rows["FAULT-4"]["verdict"], rows["FAULT-4"]["note"]),
                         ("not checked", "no trace can show it"))

    def test_what_the_first_release_stored_still_works(self):
        self.sh("sh", "-c", 'git -C "$0" archive bf5b5bb | tar -x', ROOT)
        self.assoc("replay", "corpus/rules", "--port", "runtime")
        self.assoc("check", "--port", "glib", "--traces", 3000, "--known-failures",
                   "fuzz/ports/glib/known-failures.txt")
        self.assoc("check", "--port-cmd", "/usr/bin/python3 fuzz/ports/python/runtime.py")
        self.install()
        self.write("port.c", re.search(r"```c\n(.*?)```", self.read("docs/porting.md"), re.S)[1])
        self.sh("gcc", "-shared", "-fPIC", "-Ifuzz/port/include", "port.c", *self.flags("assoc"),
                "-o", "old.so")
        self.assertEqual(self.verdicts("check", "--port", "old.so")["MEMORY-3"], "pass")


class OneJudge(Case):
    def replay(self, bug, text, *words):
        name = self.write("a.trace", text)
        self.assoc("replay", name, *SAMPLE, *words)
        self.env["BUG"] = bug
        return self.findings("replay", name, *SAMPLE, *words)[0]

    def test_a_dangling_pointer_has_one_meaning(self):
        text = "new o\nnew v\nset o k v assign\nrelease v\nget o k => v\n"
        self.assertEqual(self.replay("dangles-elsewhere", text, "--level", "objc4")["rule"],
                         "SET-1")

    def test_what_comes_before_a_race_is_judged_in_full(self):
        text = ("new o\nnew v\nset o k v retain\nrelease v\nset o k o assign\n"
                "thread { get o k }\nthread { get o k }\n")
        self.assertEqual(self.replay("autoreleases-old-value", text)["line"], 5)

    def test_a_race_is_no_wrong_expectation(self):
        failure = self.replay("retains-late", RACE + "expect v freed\n")
        self.assertEqual(failure["rule"], "THREAD-2")

    def test_a_weak_load_may_not_give_nil_while_an_entry_holds_the_object(self):
        text = ("new o\nnew v\nweak w v\nset o k v retain\nrelease v\n"
                "thread { load w }\nthread { get o k }\n")
        self.assertEqual(self.replay("busy-load-gives-nil", text)["rule"], "THREAD-7")

    def test_a_long_race_is_not_cut_short(self):
        threads = ("thread {\n" + "get o k\n" * 120 + "}\n") * 8
        self.env["BUG"] = "wrong-in-round-30"
        self.assoc("replay", self.write("a.trace", "new o\nset o k o assign\n" + threads), *SAMPLE,
                   "--timeout", 0.1, status=1)


class Search(Case):
    def first_finding(self, bug):
        self.env.update(BUG=bug, CAPABILITIES=NO_THREADS)
        return self.findings("check", *SAMPLE, "--fail-fast")[0]

    def test_thresholds_are_found_and_shown_as_one_repeat(self):
        for bug, rounds in (("loses-an-owner", 512), ("pool-page", 506), ("drops-key-1025", 1025),
                            ("16-bit-count", 65535)):
            finding = self.first_finding(bug)
            least = int(re.search(r"at least (\d+)", finding["needs"])[1])
            self.assertAlmostEqual(least, rounds, delta=2, msg=finding)
            self.assertIn("repeat", finding["trace"])
            self.assertLess(finding["trace"].count("\n"), 18, finding["trace"])

    def test_odd_values_and_small_limits_are_found(self):
        for bug, rule in (("32-bit-keys", "KEY-4"), ("four-rounds", "DEALLOC-7"),
                          ("fifth-weak-slot", "WEAK-2")):
            self.assertEqual(self.first_finding(bug)["rule"], rule)

    def test_a_leak_comes_with_its_loop_and_its_size(self):
        finding = self.first_finding("leaks-tables")
        self.assertEqual(finding["rule"], "MEMORY-1")
        self.assertRegex(finding["summary"], r"each round leaks about \d\d+ bytes")
        self.assertIn("churn", finding["trace"])

    def test_a_leak_behind_a_pipe_is_found(self):
        source = (ROOT / "fuzz/ports/python/runtime.py").read_text()
        self.write("leaky.py", "kept = []\n" + source.replace(
            "if old:", "kept.append(bytearray(300))\n        if old:"))
        self.assertEqual(self.findings("replay", ROOT / "corpus/rules/owners-come-and-go.trace",
                                       "--port-cmd", "/usr/bin/python3 leaky.py")[0]["rule"],
                         "MEMORY-1")


class Races(Case):
    def test_one_processor_finds_a_race_and_its_trace_always_fails(self):
        for bug in ("retains-late", "retains-a-copy-late"):
            self.env["BUG"] = bug
            output = self.sh(*ONE_PROCESSOR, ASSOC, "check", *SAMPLE, "--fail-fast", status=1)
            self.assertIn("error: THREAD-2", output)
            self.assertIn("-- preempted --", output)
            self.assertRegex(output, r"stopped in: thread \d: \S+.* \(\S+:\d+\)")
            saved = re.search(r"reproduce: +assoc replay (\S+)", output)[1]
            self.assertRegex(self.read(saved), r"schedule \d@\d+")
            for _ in range(10):
                self.sh(*ONE_PROCESSOR, ASSOC, "replay", saved, *SAMPLE, status=1)

    def test_a_schedule_from_another_build_is_searched_again(self):
        self.env["BUG"] = "retains-late"
        self.assoc("replay", self.write("a.trace", "schedule 2@9999 1\n" + RACE), *SAMPLE, status=1)

    def test_a_recursive_lock_held_over_a_release_is_found(self):
        self.env.update(BUG="releases-under-the-lock", QUIRKS="recursive-lock")
        finding = self.findings("check", *SAMPLE, "--fail-fast", "--timeout", 100)[0]
        self.assertEqual((finding["rule"], finding["kind"]), ("OBJECT-3", "hang"))
        self.assertIn("wait", finding["trace"])
        self.assertLess(self.report["work"]["seconds"], 100)

    def test_thread_rules_do_not_pass_without_a_race(self):
        verdicts = self.verdicts("check", *SAMPLE, "--traces", 5, "--no-corpus", "--seconds", 0,
                                 status=3)
        self.assertEqual(verdicts["THREAD-1"], "not checked")


if __name__ == "__main__":
    unittest.main()
