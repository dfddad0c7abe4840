#!/usr/bin/python3
"""Nothing of the user's is lost, and the surroundings do not change a verdict."""
import json
import os
import re
import signal
import subprocess
import unittest
from xml.etree import ElementTree

from harness import ASSOC, NO_THREADS, ROOT, SAMPLE, Case

GOOD = "new o\nget o k\n"


class Outputs(Case):
    def test_no_report_replaces_anything_else(self):
        for name in ("a.trace", "b.trace"):
            self.write(name, GOOD)
        self.write("k", "")
        self.write("package.json", '{"name": "mine"}')
        os.symlink("a.trace", self.folder / "link")
        self.assoc("replay", "a.trace", "--junit", "r.xml")
        for words in ("--json a.trace b.trace", "--html link a.trace", "a.trace --json r.xml",
                      "a.trace --known-failures k --json ./k", "a.trace --json x --junit x",
                      "a.trace --json package.json"):
            self.assertIn(": error: ", self.assoc("replay", *words.split(), status=2))
        self.assertEqual([self.read(name) for name in ("a.trace", "k", "package.json")],
                         [GOOD, "", '{"name": "mine"}'])
        self.assertIn("exists", self.assoc("check", "--write-known-failures", "k", status=2))

    def test_a_bad_path_stops_the_run_at_once_and_leaves_no_green_report(self):
        self.write("file", "")
        for bad in (("--json", "file/r.json"), ("--save", "file/x"), ("--port", "absent"),
                    ("--known-failures", "absent")):
            self.assoc("replay", self.write("a.trace", GOOD), "--junit", "r.xml")
            self.assoc("fuzz", "--seconds", 9999, *bad, "--junit", "r.xml", status=2)
            self.assertIn("did not finish", self.read("r.xml"))

    def test_a_file_that_cannot_be_written_whole_stays_as_it_was(self):
        mine = "# mine\n" * 100
        self.write("k", mine)
        self.env.update(BUG="drops-key-0", CAPABILITIES=NO_THREADS)
        output = self.sh("sh", "-c", 'ulimit -f 1; exec "$@"', "sh", ASSOC, "check", *SAMPLE,
                         "--traces", 100, "--known-failures", "k", "--write-known-failures", "k",
                         status=1)
        self.assertIn("k: error: cannot write it", output)
        self.assertEqual(self.read("k"), mine)
        self.assertEqual(sorted(os.listdir(self.folder)), ["assoc-failures", "k"])

    def test_saving_overwrites_nothing_and_what_is_saved_reproduces(self):
        self.env.update(BUG="drops-key-0", PATH=f"{ASSOC.parent}:{self.env['PATH']}")
        mine = self.write("it's\n/KEY-1.trace", "mine")
        [finding] = self.findings("fuzz", *SAMPLE, "--seed", "010", "--fail-fast", "--timeout", 7,
                                  "--save", "it's\n")
        self.assertEqual((self.read(mine), self.report["work"]["seed"]), ("mine", 10))
        self.assertTrue(finding["reproduce"].endswith("--timeout 7"))
        self.assertIn("error: KEY-1", self.sh("sh", "-c", finding["reproduce"], status=1))

    def test_a_failure_that_cannot_be_saved_is_still_shown(self):
        self.env["BUG"] = "drops-key-0"
        self.write("assoc-failures", "")
        self.assertIn("not saved", self.assoc("fuzz", *SAMPLE, "--fail-fast", status=1))

    def test_a_report_can_go_to_standard_output(self):
        self.assertIn("<testsuites>", self.assoc("replay", self.write("a.trace", GOOD), "--junit",
                                                 "/dev/stdout"))


class Interruption(Case):
    def test_the_findings_so_far_are_kept(self):
        for bug, stop, status in (("drops-key-0", signal.SIGINT, 1), ("", signal.SIGTERM, 3),
                                  ("drops-key-0", None, 1)):
            with subprocess.Popen([ASSOC, "fuzz", *SAMPLE, "--seconds", "9999", "--json", "r.json",
                                   "--junit", "r.xml"], cwd=self.folder, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, env={**self.env, "BUG": bug}) as tool:
                first_line = (tool.stdout if bug else tool.stderr).readline().decode()
                tool.send_signal(stop) if stop else tool.stdout.close()
                self.assertEqual(tool.wait(60), status)
            self.assertTrue(json.loads(self.read("r.json"))["ports"][0]["cut_short"])
            self.assertIn("cut short", ElementTree.fromstring(self.read("r.xml"))
                          .find(".//error").get("message"))
            if bug:
                saved = first_line.split(":")[0]
                self.assertIn("rule KEY-1", self.read(saved))
                self.assertIn(saved, self.read("r.json"))


class Inputs(Case):
    def test_a_trace_that_checks_nothing_is_inconclusive(self):
        self.assoc("replay", self.write("a.trace", "pop\npop\n"), status=3)
        slip = self.write("b.trace", "new o\nnew v\nset o k v retain\nget o k;\n")
        self.assertIn("b.trace:4: warning", self.assoc("replay", slip, status=3))

    def test_nothing_under_a_folder_is_skipped_in_silence(self):
        for name in ("all/a.trace", "all/.b.trace", "all/c.trce"):
            self.write(name, GOOD)
        self.write("elsewhere/d.trace", "new o\nget o k => o\n")
        os.symlink("../elsewhere", self.folder / "all/link")
        os.symlink("..", self.folder / "elsewhere/back")
        output = self.assoc("replay", "all", status=1)
        self.assertIn("all/link/d.trace:2: error", output)
        self.assertLessEqual({"all/.b.trace", "all/c.trce"},
                             set(re.findall(r"(\S+): note: left out", output)))


class Surroundings(Case):
    def run_with(self, change, *words):
        return subprocess.run([str(word) for word in (ASSOC, *words, "--json", "r.json")],
                              cwd=self.folder, env=self.env, preexec_fn=change,
                              stdout=subprocess.DEVNULL).returncode

    def test_they_do_not_change_the_verdict(self):
        race = ROOT / "corpus/rules/race-get-and-replace.trace"
        crash = self.write("a.trace", "new o\nremove o\n")
        for change in (lambda: (os.close(0), os.close(2)),
                       lambda: signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()),
                       lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)):
            self.env.update(BUG="", QUIRKS="closes-descriptors")
            self.assertEqual(self.run_with(change, "replay", race, *SAMPLE), 0)
            self.env["BUG"] = "crashes-in-remove"
            self.assertEqual(self.run_with(change, "replay", crash, *SAMPLE), 1)
            self.assertIn('"kind": "crash"', self.read("r.json"))

    def test_a_check_with_many_jobs_fits_in_a_gigabyte(self):
        self.assoc("check", "--port", "runtime", "--jobs", 20, gigabytes=1)


if __name__ == "__main__":
    unittest.main()
