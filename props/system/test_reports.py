#!/usr/bin/python3
"""JSON, JUnit, HTML and the exports."""
import json
import os
import re
import shutil
import unittest
from xml.etree import ElementTree

from harness import ROOT, SAMPLE, Case

NAME = "</pre><script>document.title='run'</script>&\"%s"


class Reports(Case):
    def in_chromium(self, page):
        """The page after a probe has counted its findings and its scripts."""
        if not shutil.which("chromium"):
            self.skipTest("Chromium is not installed")
        probe = ("<script>onload = () => document.body.append('PROBE ' + [...document."
                 "querySelectorAll('section')].filter(s => s.checkVisibility()).map(s => s.id) + "
                 "';' + document.scripts.length + ';' + document.title)</script>")
        self.write("probed.html", self.read(page) + probe)
        dom = self.sh(shutil.which("chromium"), "--headless", "--disable-gpu", "--no-first-run",
                      "--disable-background-networking", "--disable-component-update",
                      "--disable-sync", f"--user-data-dir={self.folder}/profile", "--dump-dom",
                      *(["--no-sandbox"] if os.geteuid() == 0 else []),
                      f"file://{self.folder}/probed.html")
        return re.findall(r"PROBE ([^<']*)<", dom)[-1]

    def test_each_format_has_a_row_for_each_rule_and_port(self):
        self.env.update(BUG="drops-key-0", CAPABILITIES="pools")
        self.assoc("check", "--port", "model", *SAMPLE, "--traces", 50, "--json", "r.json",
                   "--junit", "out/r.xml", "--html", "r.html", status=1)
        model, sample = json.loads(self.read("r.json"))["ports"]
        self.assertEqual((model["status"], sample["status"], model["work"]["seed"]), (0, 1, 1))
        key = next(row for row in sample["results"] if row["name"] == "KEY-1")
        self.assertEqual(key["verdict"], "fail")
        self.assertIn(" 0 ", key["failures"][0]["trace"])

        suite = ElementTree.fromstring(self.read("out/r.xml"))[1]
        self.assertEqual(len(suite), len(sample["results"]))
        self.assertEqual(int(suite.get("failures")), len(suite.findall("*/failure")))
        self.assertGreater(float(suite.get("time")), 0)
        self.assertIsNotNone(suite.find("*[@name='KEY-1']/failure"))
        self.assertIsNotNone(suite.find("*[@name='SET-3']/skipped"))

        self.assertRegex(self.read("r.html"),
                         r'(?s)seed 1.*Findings.*KEY-1</th>.*?href="#f1"')
        self.assertIn("needs copy", self.read("r.html"))
        self.assertEqual(self.in_chromium("r.html"), "f1;1;assoc conformance report")

    def test_names_and_port_output_stay_text(self):
        trace = self.write("<i>.trace", f"new {NAME}\nget {NAME} k\uffff\u009b\u202e\n")
        port = r"read a; echo port 1; read b; printf '<script>]]>\033[2J\377' >&2"
        output = self.assoc("replay", trace, "--port-cmd", port, "--json", "r.json",
                            "--junit", "r.xml", "--html", "r.html", status=1)
        shown = "<script>]]>\\u001b[2J\ufffd"
        failure = ElementTree.fromstring(self.read("r.xml")).find(".//failure").text
        for text in (output, failure):
            self.assertIn(NAME, text)
            self.assertIn(shown, text)
            self.assertIn(r"k\uffff\u009b\u202e", text.lower())
        self.assertIn(NAME, json.loads(self.read("r.json"))["ports"][0]["results"][0]
                      ["failures"][0]["trace"])
        self.assertEqual(self.in_chromium("r.html"), "f1;1;assoc conformance report")


class Exports(Case):
    def test_the_corpus_as_json(self):
        traces = json.loads(self.assoc("export", "--json"))["traces"]
        self.assertEqual(len(traces), len(list((ROOT / "corpus/rules").glob("*.trace"))))
        trace = next(each for each in traces if each["file"].endswith("/copy-reenters.trace"))
        self.assertEqual((trace["rules"], trace["needs"]), (["SET-8"], ["copy"]))
        self.assertEqual(trace["commands"][4]["body"][0],
                         {"op": "get", "line": 8, "object": "o", "key": "k", "gives": "w"})

    def test_a_program_passes_on_a_right_runtime_and_fails_on_a_wrong_one(self):
        self.install()

        def run(trace, *flags, status=0):
            self.write("t.m", self.assoc("export", trace))
            self.sh("clang-19", "-DGNUSTEP_BASE", "t.m", *flags, *self.flags("assoc-objc"))
            return self.sh("./a.out", status=status)

        for name in ("teardown-order", "two-legal-orders", "copy-reenters", "change-of-class"):
            self.assertTrue(run(ROOT / f"corpus/rules/{name}.trace").endswith("right\n"))
        # Here the allocator gives v's address to w, though the trace does not ask for that.
        run(self.write("b.trace", "new o\nnew v\nset o k v assign\nrelease v\nnew w\nget o k\n"))
        run(self.write("c.trace", "new o\nnew v\nset o &v v assign\nrelease v\nnew w at v\n"
                                  "get o &v\nautorelease w\n"))
        hostile = self.write("a.trace", f"new {NAME}??/\nget {NAME}??/ k\n")
        self.assertIn(f"get {NAME}??/ k gives nil", run(hostile))
        self.write("lazy.h", "#define objc_removeAssociatedObjects remove_nothing\n"
                             "__attribute__((weak)) void remove_nothing(id owner) {}\n")
        self.assertIn("WRONG: the next step should have been: ", run(
            ROOT / "corpus/rules/remove-releases-every-value.trace", "-includelazy.h", status=1))
        self.assertIn("cannot export", self.assoc(
            "export", ROOT / "corpus/rules/forbidding-class.trace", status=2))


if __name__ == "__main__":
    unittest.main()
