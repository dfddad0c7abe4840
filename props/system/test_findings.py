#!/usr/bin/python3
"""One bug is one finding, which says what is needed to fix it."""
import shutil
import unittest

from harness import ASSOC, NO_THREADS, PROGRAMS, ROOT, SAMPLE, Case

QUICK = ("--traces", 40)
REMOVE = "new o\nnew v\nset o k v retain\nremove o\n"


class Findings(Case):
    def setUp(self):
        super().setUp()
        self.env["CAPABILITIES"] = NO_THREADS

    def only_finding(self, bug, *words):
        self.env["BUG"] = bug
        findings = self.findings("check", *SAMPLE, *words)
        self.assertEqual(len(findings), 1, self.output)
        return findings[0]

    def test_a_notice_that_runs_once_is_one_finding(self):
        self.assertEqual(self.only_finding("notices-once", *QUICK)["rule"], "NOTICE-1")

    def test_a_crash_at_the_third_key_is_one_finding_with_a_stack(self):
        del self.env["CAPABILITIES"]
        finding = self.only_finding("crashes-at-third-key", "--traces", 5)
        self.assertIn("at least 3 keys on one owner", finding["needs"])
        self.assertNotIn("thread", finding["trace"])
        self.assertRegex(finding["stack"], r"break_a_set \(.*sample_port\.cpp:\d+")

    def test_a_port_that_cannot_set_is_still_checked_for_the_rest(self):
        self.env["BUG"] = "crashes-in-every-set"
        verdicts = self.verdicts("check", *SAMPLE, *QUICK, status=1)
        self.assertEqual(list(verdicts.values()).count("fail"), 1, self.output)
        self.assertEqual((verdicts["GET-2"], verdicts["WEAK-2"]), ("pass", "pass"))

    def test_a_finding_says_which_policies_it_needs(self):
        finding = self.only_finding("set-nil-leaks-atomic", *QUICK)
        self.assertEqual(finding["rule"], "SET-9")
        self.assertIn("an atomic policy", finding["needs"])

    def test_a_hang_that_comes_and_goes_is_bounded_and_can_be_listed(self):
        check = ("--traces", 10, "--timeout", 0.2)
        self.only_finding("hangs-now-and-then", *check, "--write-known-failures", "k")
        self.assertEqual(self.read("k").count("comes and goes"), 1)
        self.assoc("check", *SAMPLE, *check, "--seed", 2, "--known-failures", "k")

    def test_damage_that_takes_several_traces_is_saved_and_the_search_goes_on(self):
        source = (ROOT / "fuzz/ports/python/runtime.py").read_text()
        self.write("stale.py", source.replace(
            "        self.pools: list",
            "        self.resets = getattr(self, 'resets', 0) + 1\n"
            "        assert self.resets < 9\n        self.pools: list"))
        port = ("--port-cmd", "/usr/bin/python3 stale.py")
        [finding] = self.findings("fuzz", *port, "--traces", 60, "--seed", 1)
        self.assertIn("reset", finding["trace"])
        self.assertIn("AssertionError", self.read(finding["output_file"]))
        self.assertGreater(self.report["work"]["traces"], 40)
        self.assoc("replay", finding["file"], *port, status=1)

    def test_the_users_own_traces_join_the_gate(self):
        self.write("mine/a.trace", REMOVE)
        self.write("mine/b.trace", "new o\nget o k => o\n")
        verdicts = self.verdicts("check", "mine", *SAMPLE, "--traces", 10, status=1)
        self.assertEqual([verdicts[name] for name in ("mine/a.trace", "mine/b.trace", "SET-2")],
                         ["pass", "fail", "pass"])


class Debugging(Case):
    def sanitized(self, compiler, sanitizer):
        self.sh(compiler, "-std=c++20", "-shared", "-fPIC", "-g", f"-fsanitize={sanitizer}", "-I",
                ROOT / "fuzz/port/include", PROGRAMS / "sample_port.cpp", "-o", "port.so")
        return "--port", "./port.so"

    def test_a_sanitizers_report_is_a_finding(self):
        trace = self.write("a.trace", REMOVE)
        for compiler in ("g++", "clang++-19"):
            port = self.sanitized(compiler, "address")
            self.env["BUG"] = ""
            self.assoc("replay", trace, *port)
            self.env["BUG"] = "reads-freed-memory"
            [finding] = self.findings("fuzz", *port, "--fail-fast", "--seed", 1)
            self.assertRegex(finding["output"], r"\A.*AddressSanitizer: heap-use-after-free")
            self.assertIn("#0 ", finding["output"])
            self.assertIn("Shadow bytes", self.read(finding["output_file"]))
            self.env["BUG"] = "leaks-tables"
            self.assertIn("LeakSanitizer", self.findings("replay", trace, *port)[0]["output"])

    def test_thread_sanitizer_sees_only_the_ports_own_races(self):
        port = self.sanitized("g++", "thread")
        self.assoc("replay", ROOT / "corpus/rules/race-get-and-replace.trace", *port)
        self.env["BUG"] = "reads-freed-memory"
        trace = self.write("a.trace", "new o\nthread { set o k o assign }\nthread { remove o }\n")
        self.assertIn("ThreadSanitizer", self.findings("replay", trace, *port)[0]["output"])

    def test_a_replay_can_log_and_can_run_under_a_debugger(self):
        self.env["BUG"] = "crashes-in-remove"
        replay = ("replay", self.write("a.trace", REMOVE), *SAMPLE, "--log")
        last_call = r"4 \| 'remove o' begins  \(object 1"
        self.assertRegex(self.assoc(*replay, status=1), last_call)
        self.assertRegex(self.assoc(*replay, "--in-process", status=-6), last_call)
        self.assertRegex(self.sh(shutil.which("gdb"), "-q", "-batch", "-ex", "run", "-ex", "bt",
                                 "--args", ASSOC, *replay, "--in-process"), r"#\d+ .*remove")


if __name__ == "__main__":
    unittest.main()
