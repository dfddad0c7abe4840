#!/usr/bin/python3
"""The assoc command: its statuses, messages and files."""
import os
import pty
import re
import subprocess
import unittest

from harness import ASSOC, ROOT, SAMPLE, Case


class Replay(Case):
    def test_the_corpus_passes_on_our_ports(self):
        for port in ("model", "dense"):
            self.assertNotIn("FAIL", self.assoc("replay", ROOT / "corpus/rules", "--port", port))

    def test_a_wrong_expectation_reads_like_a_compiler_error(self):
        name = self.write("it's.trace", "new o\nnew v\nset o k v assign\nget o k => nil\n")
        output = self.assoc("replay", name, status=1)
        self.assertIn("it's.trace:4: error:", output)
        self.assertIn("'get o k' gives v", output)
        self.env["PATH"] = f"{ASSOC.parent}:{self.env['PATH']}"
        self.sh("sh", "-c", re.search(r"reproduce: +(.*)", output)[1], status=1)

    def test_what_did_not_run_never_passes(self):
        skipped = self.write("a.trace", "new o\nrelease o\nget o k => nil\n")
        self.assertIn("a.trace:3: inconclusive", self.assoc("replay", skipped, status=3))
        weak = self.write("b.trace", "load w => nil\n")
        self.assertIn("needs weak", self.assoc("replay", weak, status=3))

    def test_skipped_commands_are_counted_and_shown(self):
        name = self.write("a.trace", "new o\nrelease o\nremove o\npop\n")
        self.assertIn("2 skipped, the first at line 3", self.assoc("replay", name))

    def test_bad_input_has_status_2_and_names_its_place(self):
        self.write("folder/readme.txt", "")
        with open(self.folder / "huge.trace", "wb") as file:
            file.truncate(1 << 30)
        chain = "new o0\n" + "".join(f"new o{n + 1}\nset o{n} k o{n + 1} retain\nrelease o{n + 1}\n"
                                     for n in range(100_000))
        for path, message in ((self.write("a.trace", "new o\nsett"), "a.trace:2: error: unknown"),
                              (self.write("b.trace", "# nothing\n"), "b.trace:1: error: this"),
                              (self.write("c.trace", chain), "may nest at most 10000 deep"),
                              ("missing.trace", "missing.trace: error: cannot read"),
                              ("folder", "folder: error: this folder holds no .trace"),
                              ("huge.trace", "at most 256 MiB")):
            self.assertIn(message, self.assoc("replay", path, status=2))

    def test_bad_usage_has_status_2(self):
        for words in ("", "chek", "check --level high", "check --port nope", "fuzz --seed -1",
                      "fuzz --seconds soon", "fuzz --seconds nan", "fuzz --jobs 0", "replay",
                      "fuzz --seed 18446744073709551616", "explore --depth 2 --shard 3/2"):
            self.assertTrue(self.assoc(*words.split(), status=2).strip())


class Search(Case):
    def fuzz(self, *words):
        self.env["BUG"] = "drops-key-0 notices-once four-rounds"
        return self.assoc("fuzz", *SAMPLE, "--seed", 5, "--traces", 20_000, *words, status=1)

    def test_a_seed_gives_the_same_failures_with_any_number_of_jobs(self):
        found = [re.findall(r"^(?:[ >] +\d+ \||  found in).*", self.fuzz("--jobs", jobs), re.M)
                 for jobs in (1, 3)]
        self.assertEqual(found[0], found[1])
        self.assertGreater(len(found[0]), 10)

    def test_shrink_keeps_the_rule(self):
        name = self.write("a.trace", "new a\nnew b\nnew v\nset b k v assign\nget b k\n"
                                     "set a 0 v assign\nremove b\nget a 0\n")
        self.env["BUG"] = "drops-key-0"
        self.assertEqual(self.assoc("shrink", name, *SAMPLE, status=1),
                         "rule KEY-1\nnew a\nnew v\nset a 0 v assign\nget a 0\n")
        self.assertIn("nothing to shrink", self.assoc("shrink", name))

    def test_shards_divide_the_exploration(self):
        def count(*words):
            return int(re.search(r"\((\d+) traces", self.assoc("explore", "--depth", 3, *words))[1])
        self.assertEqual(count("--shard", "1/2") + count("--shard", "2/2"), count())

    def test_outcomes_lists_each_legal_order(self):
        output = self.assoc("outcomes", ROOT / "corpus/rules/two-legal-orders.trace")
        self.assertIn("# outcome 2 of 2", output)
        self.assertIn("    release b\n      b starts to die", output)

    def test_progress_is_redrawn_only_on_a_terminal(self):
        reader, terminal = pty.openpty()
        subprocess.run([ASSOC, "fuzz", "--seconds", "0.5"], stdout=subprocess.DEVNULL,
                       stderr=terminal, check=True)
        self.assertRegex(os.read(reader, 4096).decode(), r"\r.*fuzzing with seed \d+: \d+ traces")
        log = self.assoc("fuzz", "--seconds", 5.5, "--jobs", 1)
        self.assertRegex(log, r"^\[5 s\] fuzzing with seed \d+: \d+ traces\n")
        self.assertNotIn("\r", log)


if __name__ == "__main__":
    unittest.main()
