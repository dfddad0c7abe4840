#!/usr/bin/python3
"""The traces, programs and CMake samples in the documents run, and their lists are current."""
import re
import unittest

from harness import ROOT, Case

PAGES = [ROOT / "README.md", ROOT / "SPEC.md", *sorted((ROOT / "docs").glob("*.md"))]


def samples(language):
    """Each block of that language, with the `output` block that follows it, if any."""
    pattern = rf"^```{language}\n(.*?)^```\n(?:\n```output\n(.*?)^```)?"
    found = [sample for page in PAGES
             for sample in re.findall(pattern, page.read_text(), re.M | re.S)]
    assert found, language
    return found


class Samples(Case):
    def test_traces_pass(self):
        for text, _ in samples("trace"):
            self.assoc("replay", self.write("sample.trace", text), "--port", "runtime")

    def test_programs_print_what_is_shown(self):
        self.install()
        for language, name, compiler, flags in (
                ("c", "a.c", "gcc", ["-std=c99", "-pedantic", *self.flags("assoc")]),
                ("cpp", "a.cpp", "g++", ["-std=c++20", "-lassoc-runtime", *self.flags("assoc")]),
                ("objc", "a.m", "gcc", self.flags("assoc-objc")),
                ("objc", "a.m", "clang-19", self.flags("assoc-objc"))):
            for text, output in samples(language):
                self.write(name, text)
                if "assoc_port_open" in text:
                    self.sh(compiler, "-shared", "-fPIC", name, *flags, "-o", "port.so")
                    self.assoc("check", "--port", "port.so", "--traces", 3000)
                else:
                    self.sh(compiler, "-Wall", "-Werror", name, *flags)
                    self.assertEqual(self.sh("./a.out"), output)

    def test_cmake_projects_build_and_pass_their_tests(self):
        self.install()
        for text, _ in samples("c"):
            self.write("port.c" if "assoc_port_open" in text else "main.c", text)
        for number, (text, _) in enumerate(samples("cmake")):
            self.write("CMakeLists.txt", text)
            self.sh("cmake", "-B", number, "-DCMAKE_C_COMPILER=clang-19",
                    "-DCMAKE_CXX_COMPILER=clang++-19")
            self.sh("cmake", "--build", number)
            self.sh("ctest", "--test-dir", number, "--no-tests=error")


class Lists(Case):
    def test_the_manual_has_every_command_and_option(self):
        manual = (ROOT / "docs/assoc.1").read_text().replace("\\-", "-")
        commands = re.findall(r"^  (\w+) {4,}", self.assoc("--help"), re.M)
        self.assertIn("explore", commands)
        for command in commands:
            for word in (command, *re.findall(r"--[a-z-]+", self.assoc(command, "--help"))):
                self.assertIn(word, manual)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
            for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
                self.assertTrue((page.parent / target).exists(), f"{page}: {target}")

    def test_the_mutant_table_has_each_mutant(self):
        names = [name for path in (ROOT / "props/mutants").glob("*.toml")
                 for name in re.findall(r"^\[(.*)\]$", path.read_text(), re.M)]
        listed = re.findall(r"^\| ([a-z-]+) \| [A-Z]+-\d+ \|",
                            (ROOT / "docs/assurance.md").read_text(), re.M)
        self.assertCountEqual(listed, names)

    def test_every_rule_is_exercised_and_the_table_is_current(self):
        self.assertEqual(self.sh(ROOT / "ci/rules"), (ROOT / "docs/rules.md").read_text())


if __name__ == "__main__":
    unittest.main()
