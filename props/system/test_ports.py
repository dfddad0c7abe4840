#!/usr/bin/python3
"""Real ports and bad ports."""
import json
import subprocess
import time
import unittest
from pathlib import Path

from harness import ASSOC, PROGRAMS, PYTHON_PORT, ROOT, Case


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
        rows = self.rows("check", "--port-cmd", PYTHON_PORT, "--traces", 5)
        self.assertEqual(rows["DEALLOC-1"]["verdict"], "pass")
        self.assertEqual(rows["DEALLOC-8"]["note"], "needs reuse")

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
