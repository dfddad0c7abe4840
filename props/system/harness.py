"""What the system tests share. ASSOC_BUILD names an optimised build."""
import json
import os
import resource
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "props/system/programs"
BUILD = Path(os.environ.get("ASSOC_BUILD", ROOT / "build/release"))
ASSOC = BUILD / "bin/assoc"
PYTHON_PORT = f"/usr/bin/python3 {shlex.quote(str(ROOT / 'fuzz/ports/python/runtime.py'))}"
SAMPLE = ("--port", BUILD / "lib/libassoc_sample_port.so")
NO_THREADS = "copy pools destructors system notice weak compare-and-set autorelease addresses"


class Case(unittest.TestCase):
    """Each test runs in a folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.env = dict(os.environ)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return name

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def sh(self, *words, status=0, gigabytes=None):
        """Gives all that the command wrote."""
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (gigabytes << 30, gigabytes << 30))

        done = subprocess.run([str(word) for word in words], cwd=self.folder, env=self.env,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, timeout=600,
                              preexec_fn=limit if gigabytes else None)
        output = done.stdout.decode("utf-8")
        self.assertEqual(done.returncode, status, f"{words}\n{output}")
        return output

    def assoc(self, *words, **options):
        return self.sh(ASSOC, *words, **options)

    def rows(self, *words, **options):
        """Runs the command, and gives its report's rows by name."""
        self.output = self.assoc(*words, "--json", "rows.json", **options)
        self.report = json.loads(self.read("rows.json"))["ports"][0]
        return {row["name"]: row for row in self.report["results"]}

    def verdicts(self, *words, **options):
        return {name: row["verdict"] for name, row in self.rows(*words, **options).items()}

    def findings(self, *words):
        """Those of a run that must fail."""
        return [each for row in self.rows(*words, status=1).values() for each in row["failures"]]

    def install(self):
        """Installs and then moves the package, and points the tools at it."""
        self.sh("cmake", "--install", BUILD, "--prefix", "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved")
        self.env.update(PKG_CONFIG_PATH=f"{self.prefix}/lib/pkgconfig",
                        LD_LIBRARY_PATH=f"{self.prefix}/lib", CMAKE_PREFIX_PATH=str(self.prefix))

    def without_bases_bugs(self):
        """From 1.31 on, GNUstep Base has weak references, and docs/runtimes.md lists their bugs."""
        return "--known-failures", self.write("base.txt", "WEAK-3\nTHREAD-7\n")

    def flags(self, package, *options):
        return shlex.split(self.sh("pkg-config", *(options or ("--cflags", "--libs")), package))
