#!/usr/bin/python3
"""Each limit in docs/traces.md, just under and just over, in 6 GB."""
import unittest

from harness import ASSOC, Case


class Limits(Case):
    def check(self, text_for, most, message, *words):
        command = words or ("replay",)
        self.assoc(*command, self.write("a.trace", text_for(most)), gigabytes=6)
        self.assertRegex(self.assoc(*command, self.write("a.trace", text_for(most + 1)),
                                    gigabytes=6, status=2), f"a.trace.*error: .*{message}")

    def test_bytes(self):
        self.check(lambda n: "new o\n#".ljust(n, "-"), 256 << 20, "256 MiB")

    def test_commands(self):
        self.check(lambda n: "new o\n" + "get o k\n" * (n - 1), 10_000_000, "10000000 commands")
        self.check(lambda n: "new o\n" + "get o k\n" * (n - 4) + "thread { get o k }", 10_000,
                   "10000 commands")
        self.check(lambda n: "new o\nthread {\n" + "get o k\n" * n + "}", 1000, "1000 commands")
        for command in ("outcomes", "export"):
            self.check(lambda n: "new o\n" + "get o k\n" * (n - 1), 1000, "1000 commands", command)

    def test_events(self):
        self.check(lambda n: f"new o\nrepeat {n} {{\nset o k+ o assign\nlist o\n}}", 11_309,
                   "64000000 events")

    def test_orders_of_release(self):
        def values(count):
            return f"new o\nrepeat {count} {{\nnew v\nset o k+ v retain\nrelease v\n}}\n"
        self.check(values, 8, "100000 orders", "export")
        self.write("a.trace", values(8) + "get o k\n" * 890)
        self.assertRegex(self.sh("sh", "-c", '"$0" outcomes a.trace | grep -c "^# outcome"', ASSOC,
                                 gigabytes=1), "^40320")

    def test_nesting(self):
        self.check(lambda n: "repeat 1 {\n" * n + "new o\n" + "}\n" * n, 64, "64 deep")
        self.check(lambda n: f"repeat {n} {{\nnew o+\nset o+ k o- retain\nrelease o-\n}}", 10_000,
                   "10000 deep")
        self.check(lambda n: f"repeat {n} {{\nnew o+\non dealloc o+ {{ release o- }}\n}}\n"
                   "release o+", 2000, "2000 deep")

    def test_threads_tries_and_turns(self):
        self.check(lambda n: "new o\n" + "thread { get o k }\n" * n, 8, "8 threads")
        self.check(lambda n: f"tries {n}\nnew o", 1000, "largest here is 1000")
        self.check(lambda n: "schedule" + " 1" * n + "\nnew o\nthread { get o k }", 8, "8 turns")


if __name__ == "__main__":
    unittest.main()
