#!/usr/bin/python3
"""The add-on for libobjc2. LIBOBJC2_LIBRARY names the runtime that the build found."""
import os
import unittest
from pathlib import Path

from harness import PROGRAMS, Case

RUNTIME = Path(os.environ["LIBOBJC2_LIBRARY"])
COMPILE = ("clang-19", "-fobjc-runtime=gnustep-2.0", "-fobjc-arc", "-fblocks", "-fexceptions",
           f"-I{RUNTIME.parents[1]}/include", f"-Wl,-rpath,{RUNTIME.parent}",
           PROGRAMS / "libobjc2_arc.m")
PASSED = "24 checks\n"


class AddOn(Case):
    def setUp(self):
        super().setUp()
        self.install()
        self.add_on = self.prefix / "lib/libassoc-objc2.so"

    def test_it_can_be_linked_before_the_runtime_or_after_it(self):
        add_on = self.flags("assoc-objc2")
        for libraries in ((*add_on, RUNTIME), (RUNTIME, *add_on)):
            self.sh(*COMPILE, *libraries)
            self.assertEqual(self.sh("./a.out"), PASSED)

    def test_it_can_be_preloaded(self):
        self.sh(*COMPILE, RUNTIME)
        self.assertEqual(self.sh("env", f"LD_PRELOAD={self.add_on}", "./a.out"), PASSED)
        self.sh("env", f"LD_PRELOAD={self.add_on}", "true")

    def test_it_conforms(self):
        output = self.assoc("check", "--objc", self.add_on, "--seconds", 1)
        for rule in ("DEALLOC-6", "OWNER-4", "OWNER-5", "WEAK-2", "THREAD-2"):
            self.assertRegex(output, rf"{rule} +pass")


class Adapter(Case):
    def test_the_runtime_is_not_asked_for_apples_private_bit(self):
        trace = self.write("t.trace", "new o\nnew v\nset o k v 0x10001\nget o k => v\n")
        self.assertIn("not checked", self.assoc("replay", trace, "--port", "libobjc2", status=2))


if __name__ == "__main__":
    unittest.main()
