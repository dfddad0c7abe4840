#!/usr/bin/python3
"""Real ports, bad ports, and known failures."""
import json
import subprocess
import time
import unittest
from pathlib import Path

from harness import ASSOC, PROGRAMS, PYTHON_PORT, ROOT, Case

GLIB_KNOWN = ROOT / "fuzz/ports/glib/known-failures.txt"
QUICK = ("--traces", 3000)


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            found += [link] if link.readlink() == folder else []
        except OSError:
            pass
    return found


class RealPorts(Case):
    def test_the_python_runtime_conforms(self):
        output = self.assoc("check", "--port-cmd", PYTHON_PORT, "--traces", 500)
        self.assertRegex(output, r"DEALLOC-7 +pass")
        self.assertRegex(output, r"DEALLOC-8 +not checked +needs reuse")

    def test_a_fault_behind_a_pipe_is_found_and_shrunk(self):
        source = (ROOT / "fuzz/ports/python/runtime.py").read_text()
        self.write("faulty.py", source.replace("while state.entries:", "if state.entries:"))
        output = self.assoc("fuzz", "--port-cmd", "/usr/bin/python3 faulty.py", "--seed", 1,
                            "--traces", 100, status=1)
        self.assertIn("1 FAIL", output)
        saved = (self.folder / "assoc-failures/DEALLOC-7.trace").read_text()
        self.assertLessEqual(saved.count("\n"), 10)

    def test_a_command_that_has_no_part_in_a_fault_is_not_blamed(self):
        source = (ROOT / "fuzz/ports/python/runtime.py").read_text()
        self.write("faulty.py", source.replace("if old:", "if old and value:"))
        trace = self.write("a.trace", "new o\nnew v\nset o k v retain\nset o k nil\nget o 0\n")
        port = ("--port-cmd", "/usr/bin/python3 faulty.py")
        self.assertIn("error: SET-9", self.assoc("replay", trace, *port, status=1))
        self.assertNotIn("get", self.assoc("shrink", trace, *port, status=1))

    def test_a_known_failure_is_sought_further_before_it_counts_as_gone(self):
        self.assoc("check", "--port", "glib", "--known-failures", GLIB_KNOWN, "--no-corpus",
                   "--traces", 500)

    def test_glib_has_exactly_its_known_failures(self):
        self.assoc("check", "--port", "glib", "--known-failures", GLIB_KNOWN, *QUICK)

    def test_a_first_run_writes_the_known_failures(self):
        check = ("check", "--port", "glib", "--level", "core", *QUICK)
        self.assoc(*check, "--write-known-failures", "known.txt", status=1)
        self.assertRegex(self.assoc(*check, "--known-failures", "known.txt"), "KEY-1 +known")
        self.assertIn("exists", self.assoc(*check, "--write-known-failures", "known.txt", status=2))

    def test_an_update_keeps_all_but_what_now_passes(self):
        kept = "# mine\nDEALLOC-7 above this level\n\n# see below\nkey-1: see #12\n"
        self.write("known.txt", kept + "SET-6 long gone\n")
        self.assoc("check", "--port", "glib", "--level", "core", *QUICK, "--known-failures",
                   "known.txt", "--write-known-failures", "./known.txt", status=1)
        self.assertRegex((self.folder / "known.txt").read_text(),
                         rf"\A{kept}REMOVE-2 .*\nREMOVE-3 .*\n\Z")

    def test_an_unexpected_pass_fails(self):
        known = self.write("known.txt", "\ufeff# ours\r\nset-6: bug #12\r\n")
        output = self.assoc("check", "--port", "model", "--known-failures", known, *QUICK, status=1)
        self.assertRegex(output, "SET-6 +unexpected pass")
        for text in ("SET-6\n", "SET-66 reason\n"):
            self.assertIn("known.txt:1: error", self.assoc(
                "check", "--known-failures", self.write("known.txt", text), status=2))


class BadPorts(Case):
    def setUp(self):
        super().setUp()
        self.write("a.trace", "new o\nnew v\nrelease v\nget o k\nremove o\n")

    def tearDown(self):
        self.assertEqual(processes_in(self.folder), [])

    def kind_of_failure(self, *port):
        self.assoc("replay", "a.trace", *port, "--timeout", 0.3, "--json", "r.json", status=1)
        report = json.loads((self.folder / "r.json").read_text())
        return report["ports"][0]["results"][0]["failures"][0]["kind"]

    def build_library(self):
        self.sh("gcc", "-shared", "-fPIC", "-I", ROOT / "fuzz/port/include",
                PROGRAMS / "bad_port.c", "-o", "bad.so")
        return "--port", "bad.so"

    def test_a_library_that_misbehaves_is_named_and_shrunk(self):
        port = self.build_library()
        for bad in ("crash", "exit", "garbage", "hang", "flood", "events"):
            self.env["BAD"] = bad
            self.assertEqual(self.kind_of_failure(*port), "flood" if bad == "events" else bad)
            self.assertEqual(self.assoc("shrink", "a.trace", *port, "--timeout", 0.3, status=1),
                             "rule GET-2\nnew o\nget o k\n")
        self.env["BAD"] = "version"
        self.assertIn("speaks version 2", self.assoc("check", *port, status=2))

    def test_damage_carried_over_is_blamed_on_no_trace(self):
        source = (ROOT / "fuzz/ports/python/runtime.py").read_text()
        self.write("stale.py", source.replace(
            "        self.pools: list",
            "        self.resets = getattr(self, 'resets', 0) + 1\n"
            "        assert self.resets < 5\n        self.pools: list"))
        output = self.assoc("fuzz", "--port-cmd", "/usr/bin/python3 stale.py", *QUICK, status=3)
        self.assertIn("passed in a fresh process", output)
        self.assertFalse((self.folder / "assoc-failures").exists())

    def test_a_command_that_misbehaves_is_named(self):
        greet = "read hello; echo port 1; read reset; "
        for command, kind in (("cat", "garbage"), ("yes", "garbage"), ("true", "exit"),
                              ("cat /dev/zero", "flood"), ("sleep 600", "hang"),
                              (greet + "kill -SEGV $$", "crash"), (greet + "echo okay", "garbage"),
                              (greet + "sleep 600 & sleep 600", "hang"),
                              (greet + "setsid sleep 600 & sleep 600", "hang"),
                              (greet + "yes >&2", "flood"), (greet + "yes listed 1", "mismatch"),
                              (greet + "yes ok", "mismatch"), (greet + "exit 3", "exit")):
            self.assertEqual(self.kind_of_failure("--port-cmd", command), kind, command)

    def test_a_port_that_cannot_be_used_is_bad_input(self):
        for port, message in ((("--port-cmd", "echo port 7; cat"), "speaks version 7"),
                              (("--port-cmd", "echo port 1 cpy; cat"), "unknown capability 'cpy'"),
                              (("--port-cmd", "./absent"), "cannot run"),
                              (("--port", "a.trace"), "cannot load")):
            self.assertIn(message, self.assoc("check", *port, status=2))

    def test_killing_the_tool_leaves_no_process(self):
        tool = subprocess.Popen([ASSOC, "check", "--port-cmd", "touch up; sleep 600"],
                                cwd=self.folder)
        while not (self.folder / "up").exists():
            time.sleep(0.01)
        tool.kill()
        tool.wait()
        for _ in range(1000):
            time.sleep(0.01 if processes_in(self.folder) else 0)


if __name__ == "__main__":
    unittest.main()
