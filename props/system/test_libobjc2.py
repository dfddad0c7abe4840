#!/usr/bin/python3
"""The add-on for libobjc2. LIBOBJC2_LIBRARY names the runtime that the build found."""
import os
import unittest
from pathlib import Path

from harness import BUILD, PROGRAMS, ROOT, Case

RUNTIME = Path(os.environ["LIBOBJC2_LIBRARY"])
CLANG = ("clang-19", "-fobjc-runtime=gnustep-2.0", f"-I{RUNTIME.parents[1]}/include",
         f"-Wl,-rpath,{RUNTIME.parent}")
COMPILE = (*CLANG, "-fobjc-arc", "-fblocks", "-fexceptions", PROGRAMS / "libobjc2_arc.m")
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

    def test_a_selector_is_one_key_in_images_loaded_before_the_add_on_and_after(self):
        source = PROGRAMS / "libobjc2_selectors.m"
        for library in ("early.so", "late.so"):
            self.sh(*CLANG, "-shared", "-fPIC", "-DLIBRARY", source, RUNTIME, "-o", library)
        self.sh(*CLANG, source, RUNTIME)
        self.assertEqual(self.sh("./a.out", "./early.so", self.add_on, "./late.so"), "10 checks\n")

    def test_it_conforms(self):
        output = self.assoc("check", "--objc", self.add_on, "--seconds", 1)
        for rule in ("DEALLOC-6", "OWNER-4", "OWNER-5", "WEAK-2", "THREAD-2"):
            self.assertRegex(output, rf"(?s)\npass:.* {rule}\s")


class Adapter(Case):
    def test_the_runtime_is_not_asked_for_apples_private_bit(self):
        trace = self.write("t.trace", "new o\nnew v\nset o k v 0x10001\nget o k => v\n")
        self.assertIn("needs system", self.assoc("replay", trace, "--port", "libobjc2", status=3))

    def test_the_weak_load_hook_gives_nil_for_a_dying_object(self):
        self.sh("clang-19", f"-I{ROOT}/fuzz/port/include", PROGRAMS / "weak_load_hook.c")
        self.assertEqual(self.sh("./a.out", BUILD / "lib/assoc/ports/libobjc2.so"), "2 checks\n")


if __name__ == "__main__":
    unittest.main()
