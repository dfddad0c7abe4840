#!/usr/bin/python3
"""The traces, programs and shell commands in the documents run, and their lists are current.

Each page is followed from top to bottom in a folder of its own, as a reader would follow it.

- A block whose first line is a comment that holds only a file's name is saved as that file.
- Each command of an `sh` block must succeed, unless its line ends in `# exits with N`.
- An `output` block shows what the block before it prints. `...` stands for any text.
- A block that starts with ```sh not-run=REASON is only parsed. NOT_RUN has the reasons.
"""
import re
import unittest

from harness import ROOT, SAMPLE, Case

PAGES = [ROOT / "README.md", ROOT / "SPEC.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(.*)\n((?s:.*?))^```\n(?:\n```output\n((?s:.*?))^```\n)?", re.M)
FILE_NAME = re.compile(r"(?:/\*|//|#) (\w[\w-]*\.\w+)(?: \*/)?\n")

# Each reason for leaving a block out, and what every command of such a block must match.
NOT_RUN = {
    "builds-assoc": r"ci/\w+|cmake |cpack ",
    "needs-libobjc2": r".*(libobjc\.so|assoc-objc2)",
}

# Stands in front of the installed command. A whole check would take most of the tests' time.
SHORT_CHECKS = """#!/bin/sh
if [ "$1" = check ]; then set -- "$@" --traces 70; fi
exec "$0-itself" "$@"
"""


def blocks(page):
    """The label and the text of each block, and the `output` block that follows it, if any."""
    return BLOCK.findall(page.read_text())


def samples(label):
    found = [(text, output) for page in PAGES for its, text, output in blocks(page) if its == label]
    assert found, label
    return found


def without_effort(output):
    """Drops lines of progress, and how many traces ran in how long."""
    return re.sub(r"^\[\d+ s\] .*\n| \(\d+ traces?, .* s\)$", "", output, flags=re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


class Shell(Case):
    def follow(self, page):
        for label, text, shown in blocks(page):
            if name := FILE_NAME.match(text):
                self.write(name[1], text)
            elif label == "sh":
                script = re.sub(r" +# exits with (\d)$", r" && exit 99 || test $? = \1", text,
                                flags=re.M)
                script = script.replace("--args assoc ", "--args assoc-itself ")  # For gdb.
                output = without_effort(self.sh("sh", "-ec", script))
                if shown:
                    parts = re.split(r"^\.\.\.\n|\.\.\.", without_effort(shown), flags=re.M)
                    self.assertRegex(output, rf"(?s)\A{'.*'.join(map(re.escape, parts))}\Z")

    def test_each_page_can_be_followed(self):
        self.install()
        command = self.prefix / "bin/assoc"
        command.rename(self.prefix / "bin/assoc-itself")
        command.write_text(SHORT_CHECKS)
        command.chmod(0o755)
        home = self.folder
        (home / "assoc").symlink_to(self.prefix)
        self.env.update(HOME=str(home), PATH=f"{command.parent}:{self.env['PATH']}")
        for page in PAGES:
            with self.subTest(page.name):
                self.folder = home / page.name
                self.folder.mkdir()
                self.follow(page)

    def test_a_block_is_left_out_only_for_a_reason(self):
        for page in PAGES:
            for label, text, _ in blocks(page):
                if label == "sh" or not re.match(r"(sh|bash|shell|console)\b", label):
                    continue
                with self.subTest(page.name, block=text):
                    reason = label.removeprefix("sh not-run=")
                    self.assertIn(reason, NOT_RUN)
                    self.sh("sh", "-nc", text)
                    for line in text.splitlines():
                        self.assertRegex(line, f"^({NOT_RUN[reason]})")
                    for script in re.findall(r"^ci/\w+", text, re.M):
                        self.assertTrue((ROOT / script).is_file(), script)
                    for option in re.findall(r"-D(ASSOC_\w+)", text):
                        self.assertIn(f"option({option} ", (ROOT / "CMakeLists.txt").read_text())


class Samples(Case):
    def test_traces_pass(self):
        for text, _ in samples("trace"):
            self.assoc("replay", self.write("sample.trace", text), "--port", "runtime")

    def test_known_failures_are_read(self):
        # This port lacks the listed bugs, so a file that has been understood makes the check fail.
        for text, _ in samples("known-failures"):
            verdicts = self.verdicts("check", *SAMPLE, "--level", "core", "--traces", 1,
                                     "--known-failures", self.write("known.txt", text), status=1)
            for rule in re.findall(r"^finding (\S+)", text, re.M):
                self.assertEqual(verdicts[rule], "unexpected pass")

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
                    self.sh(compiler, "-Wall", "-Werror", "-shared", "-fPIC", name, *flags)
                else:
                    self.sh(compiler, "-Wall", "-Werror", name, *flags)
                    self.assertEqual(self.sh("./a.out"), output)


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
            prose = BLOCK.sub("", page.read_text())
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page}: {path}")
                if anchor:
                    self.assertIn(anchor, anchors(target), page)

    def test_every_rule_is_exercised_and_the_table_is_current(self):
        self.assertEqual(self.sh(ROOT / "ci/rules"), (ROOT / "docs/rules.md").read_text())


if __name__ == "__main__":
    unittest.main()
