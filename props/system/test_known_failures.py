#!/usr/bin/python3
"""A list of known failures keeps a gate green, and hides nothing else."""
import unittest

from harness import ROOT, SAMPLE, Case

QUICK = ("--traces", 10)


class Gate(Case):
    def setUp(self):
        super().setUp()
        self.env["CAPABILITIES"] = "copy pools notice"
        self.size = QUICK

    def list_bugs(self, bugs):
        self.env["BUG"] = bugs
        self.assoc("check", *SAMPLE, *self.size, "--write-known-failures", "known.txt", status=1)

    def gate(self, bugs, status, *words):
        self.env["BUG"] = bugs
        return self.verdicts("check", *SAMPLE, *self.size, "--known-failures", "known.txt", *words,
                             status=status)

    def test_it_is_green_on_other_seeds_and_red_once_the_bug_is_fixed(self):
        self.list_bugs("drops-key-0")
        for seed in (2, 3):
            self.assertEqual(self.gate("drops-key-0", 0, "--seed", seed)["KEY-1"], "known failure")
            self.assertIn("left unchecked", self.output)
        self.assertEqual(self.gate("", 1)["KEY-1"], "unexpected pass")
        self.assertIn("has been fixed", self.output)
        self.gate("", 1, "--write-known-failures", "./known.txt")
        self.gate("", 0)

    def test_another_symptom_or_another_bug_is_red(self):
        self.list_bugs("drops-key-0")
        self.gate("crashes-on-key-0", 1)
        self.assertIn("crashed", self.output)
        self.env["BUG"] = "crashes-in-remove"
        trace = self.write("a.trace", "new o\nnew v\nget o 0\nset o k v retain\nremove o\n")
        self.assoc("replay", trace, *SAMPLE, "--known-failures", "known.txt", status=1)
        self.assoc("replay", trace, *SAMPLE, "--known-failures", self.write("w", "KEY-1"), status=1)
        self.env["BUG"] = "drops-key-0"
        self.assoc("replay", ROOT / "corpus/rules/null-key.trace", *SAMPLE, "--known-failures",
                   "known.txt")

    def test_a_second_bug_under_a_listed_rule_is_red(self):
        self.list_bugs("set-nil-leaks-atomic")
        self.gate("set-nil-leaks-atomic", 0, "--seed", 2)
        self.assertEqual(self.gate("set-nil-leaks-atomic set-nil-leaks-copies", 1)["SET-9"], "fail")

    def test_a_bug_that_gets_worse_is_red(self):
        self.list_bugs("crashes-at-third-key")
        self.gate("crashes-at-third-key", 0, "--seed", 2)
        self.gate("crashes-at-second-key", 1)

    def test_a_race_is_known_until_it_is_fixed(self):
        self.env["CAPABILITIES"] = "pools threads"
        self.size = ("--traces", 20)
        self.list_bugs("retains-late")
        self.assertEqual(self.gate("retains-late", 0, "--seed", 2)["THREAD-2"], "known failure")
        self.assertEqual(self.gate("", 1)["THREAD-2"], "unexpected pass")

    def test_a_short_run_keeps_the_entries(self):
        self.list_bugs("drops-key-0")
        before = self.read("known.txt")
        update = ("--write-known-failures", "known.txt")
        self.assertEqual(self.gate("drops-key-0", 0, "--seconds", 0, *update)["KEY-1"],
                         "known failure")
        self.assertEqual(self.read("known.txt"), before)
        self.gate("drops-key-0 crashes-in-remove", 1, "--fail-fast", *update)
        self.assertTrue(self.read("known.txt").startswith(before))

    def test_losing_a_capability_is_red(self):
        self.list_bugs("drops-key-0")
        self.env["CAPABILITIES"] = "pools"
        self.assertEqual(self.gate("drops-key-0", 1)["capabilities"], "fail")

    def test_a_bare_id_waives_its_rule_and_an_update_keeps_each_byte(self):
        mine = b"\xef\xbb\xbf# caf\xe9\r\nkey-1: see #12\r\nSET-6"
        (self.folder / "known.txt").write_bytes(mine)
        self.assertEqual(self.gate("drops-key-0", 0)["SET-6"], "known failure")
        self.gate("drops-key-0 notices-once", 1, "--write-known-failures", "known.txt")
        self.assertTrue((self.folder / "known.txt").read_bytes().startswith(mine + b"\r\ncapab"))
        self.gate("drops-key-0 notices-once", 0)

    def test_a_run_that_checks_nothing_is_inconclusive_whatever_is_listed(self):
        self.env["BUG"] = "ignores-everything"
        self.assoc("fuzz", *SAMPLE, "--seconds", 0, "--known-failures",
                   self.write("known.txt", "KEY-1 mine\n"), status=3)

    def test_glib_has_exactly_its_known_failures(self):
        self.assoc("check", "--port", "glib", "--known-failures",
                   ROOT / "fuzz/ports/glib/known-failures.txt")


if __name__ == "__main__":
    unittest.main()
