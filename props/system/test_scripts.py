#!/usr/bin/python3
"""What ci/common.sh installs or asks for on each system, with stand-ins for that system's tools."""
import os
import unittest

from harness import ROOT, Case

# Names another bash to test with, such as the 3.2 that macOS has.
BASH = os.environ.get("ASSOC_BASH", "bash")
HAS_ALL_BUT_FMT = 'case "$*" in *fmt*) exit 1;; esac; echo "install ok installed"'


class SetUp(Case):
    def need(self, kernel, release, tools, *packages):
        echo = 'echo "${0##*/} $*" >&2'
        stand_ins = {"uname": f"echo {kernel}", "sudo": 'exec "$@"', "apt-get": echo, **tools}
        for name, text in stand_ins.items():
            (self.folder / self.write(f"bin/{name}", f"#!/bin/sh\n{text}\n")).chmod(0o755)
        if release:
            self.write("os-release", "ID={}\nVERSION_ID={}\n".format(*release.split()))
        self.env.update(PATH=f"{self.folder}/bin:{os.environ['PATH']}",
                        ASSOC_OS_RELEASE=f"{self.folder}/os-release")
        return self.sh(BASH, "-c", 'source "$0"; need "$@"', ROOT / "ci/common.sh", *packages)

    def test_debian_and_ubuntu_install_by_their_own_names(self):
        tools = {"dpkg-query": HAS_ALL_BUT_FMT.replace("*fmt*", "*fmt*|*boost*|*chromium")}
        for release, names in (("debian 12", "libboost1.81-dev chromium"),
                               ("debian 13", "libboost-dev chromium"),
                               ("ubuntu 24.04", "libboost-dev")):
            output = self.need("Linux", release, tools, "libboost-dev", "chromium")
            self.assertRegex(output, rf"\napt-get install .*-recommends libfmt-dev {names}\n$")

    def test_nothing_is_said_if_nothing_is_missing(self):
        tools = {"dpkg-query": "echo install ok installed", "brew": "true"}
        self.assertEqual(self.need("Darwin", "", tools, "gobjc"), "")
        for release in ("debian 13", "linuxmint 22"):
            self.assertEqual(self.need("Linux", release, tools), "")

    def test_other_systems_are_told_in_their_own_terms(self):
        for kernel, release, tool, advice in (
                ("Darwin", "", "brew", "brew install fmt"),
                ("FreeBSD", "freebsd 14", "pkg", "pkg install libfmt"),
                ("Linux", "alpine 3.22", "apk", "apk add fmt-dev"),
                ("Linux", "fedora 42", "rpm", "dnf install fmt-devel")):
            output = self.need(kernel, release, {tool: HAS_ALL_BUT_FMT}, "relacy-dev")
            self.assertIn(f"run: {advice}\n", output)
            self.assertIn("what Debian calls: relacy-dev\n", output)
            self.assertNotIn("apt-get", output)

    def test_an_unknown_system_gets_debians_names(self):
        output = self.need("Linux", "arch rolling", {"dpkg-query": "exit 127"})
        self.assertRegex(output, r"^This script installs nothing .* cmake .* libfmt-dev .*\n$")


if __name__ == "__main__":
    unittest.main()
