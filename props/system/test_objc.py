#!/usr/bin/python3
"""Real Objective-C: the add-on for GNUstep, and GCC's runtime as a witness for ours."""
import signal
import unittest

from harness import BUILD, PROGRAMS, ROOT, Case

SOURCES = (PROGRAMS / "foundation.m", PROGRAMS / "setter.m")


class AddOn(Case):
    def test_it_works_with_foundation_under_each_compiler(self):
        self.install()
        for compiler in ("gcc", "clang-19"):
            self.sh(compiler, "-O2", *SOURCES, *self.flags("assoc-objc"))
            self.assertEqual(self.sh("./a.out"), "53 checks\n")

    def test_a_wrong_link_order_works_or_fails_loudly(self):
        self.install()
        self.sh("gcc", *SOURCES, "-lgnustep-base", *self.flags("assoc-objc"))
        self.assertEqual(self.sh("./a.out"), "53 checks\n")
        self.sh("gcc", *SOURCES, "-lobjc", "-lgnustep-base", *self.flags("assoc-objc"))
        self.assertIn("ahead of -lgnustep-base", self.sh("./a.out", status=-signal.SIGABRT))

    def test_it_conforms(self):
        output = self.assoc("check", "--port", "gnustep", "--seconds", 1)
        self.assertRegex(output, r"DEALLOC-3 +pass")

    def test_it_stands_aside_for_a_foundation_that_has_the_functions(self):
        self.write("newer.c", "void objc_setAssociatedObject(void) {}")
        self.sh("gcc", "-shared", "-fPIC", "newer.c", "-o", "libnewer.so")
        self.write("config", '#!/bin/sh\ngnustep-config "$1"\n'
                             f'[ "$1" != --base-libs ] || echo -L{self.folder} -lnewer\n')
        (self.folder / "config").chmod(0o755)
        self.sh("cmake", "-S", ROOT, "-B", "b", "-GNinja", "-DASSOC_TOOLS=OFF",
                f"-DGNUSTEP_CONFIG={self.folder}/config")
        self.assertNotIn("libassoc-objc", (self.folder / "b/build.ninja").read_text())
        flags = self.flags(self.folder / "b/ref/objc/assoc-objc.pc", "--libs")
        self.assertIn("-lnewer", flags)
        self.assertNotIn("assoc-objc", " ".join(flags))


class Witness(Case):
    def test_gccs_runtime_agrees_with_ours_but_for_the_order_of_loads(self):
        source = ROOT / "props/runtime/witness.m"
        expected = source.with_suffix(".txt").read_text().splitlines()
        self.assertEqual(self.sh(BUILD / "bin/assoc_witness").splitlines(), expected)
        self.sh("gcc", "-std=gnu11", "-DLATE", "-shared", "-fPIC", source, "-olate.so", "-lobjc")
        self.sh("gcc", "-std=gnu11", "-rdynamic", source, "-lobjc")
        expected[1], expected[2] = expected[2], expected[1]
        self.assertEqual(self.sh("./a.out", "./late.so").splitlines(), expected)


if __name__ == "__main__":
    unittest.main()
