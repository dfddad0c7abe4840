#!/usr/bin/python3
"""The worked example in Rust."""
import unittest

from harness import ROOT, Case

SOURCE = (ROOT / "fuzz/ports/rust/port.rs").read_text()


class Example(Case):
    def check(self, source, status):
        self.sh("/usr/bin/rustc", "-O", "--edition", 2021, "--crate-type", "cdylib",
                "-Dwarnings", self.write("port.rs", source), "-o", "libport.so")
        return self.assoc("check", "--port", "./libport.so", "--seconds", 1, status=status)

    def test_it_conforms(self):
        self.assertRegex(self.check(SOURCE, 0), r"(?s)\npass:.* GET-3\s")

    def test_a_get_that_only_lends_is_caught(self):
        lends = SOURCE.replace("autorelease(retain(entry.value));", "")
        self.assertRegex(self.check(lends, 1), r"GET-3 +FAIL")


if __name__ == "__main__":
    unittest.main()
