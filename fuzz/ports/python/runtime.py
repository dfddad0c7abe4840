#!/usr/bin/env python3
"""A small, complete runtime with associated objects, as a port.

Check it with: assoc check --port-cmd 'python3 runtime.py'
"""
import sys
from dataclasses import dataclass, field

ASSIGN, SYSTEM = 0, 0x10000
ATOMIC, COPYING = (0x301, 0x303), (3, 0x303)
POLICIES = (ASSIGN, 1, 3, 0x301, 0x303)
REFUSED = -1
CAPABILITIES = "copy pools destructors system refusals any-policy notice"


@dataclass
class Entry:
    value: int
    policy: int
    system: bool


@dataclass
class Thing:
    references: int = 1
    dying: bool = False
    entries: dict[int, Entry] = field(default_factory=dict)


class Runtime:
    """Objects are the driver's ids. Id 0 is nil, which never dies."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.things = {0: Thing(dying=True)}
        self.pools: list[list[int]] = []

    def new(self, thing: int, its_class: int = 0, at: int = 0) -> None:
        self.things[thing] = Thing()

    def retain(self, thing: int) -> None:
        self.things[thing].references += 1

    def release(self, thing: int) -> None:
        state = self.things[thing]
        state.references -= 1
        if state.references > 0 or state.dying:
            return
        state.dying = True
        self.ask("dying", thing)
        self.ask("destruct", thing)
        # A value's dealloc may give this owner new entries.
        while state.entries:
            entries, state.entries = state.entries, {}
            for entry in sorted(entries.values(), key=lambda e: e.system):
                self.drop(entry)
        print("freed", thing)

    def push(self) -> None:
        self.pools.append([])

    def pop(self) -> None:
        while self.pools[-1]:
            self.release(self.pools[-1].pop())
        self.pools.pop()

    def set(self, owner: int, key: int, value: int, policy: int) -> int:
        entry = Entry(value, policy & ~SYSTEM, bool(policy & SYSTEM))
        if owner == 0:
            return REFUSED if value else 0
        if entry.policy not in POLICIES:
            return REFUSED
        if value and entry.policy in COPYING:
            entry.value = self.copy(value)
        elif entry.policy != ASSIGN:
            self.retain(value)

        entries = self.things[owner].entries
        first = not entries
        old = entries.pop(key, None)
        if value:
            entries[key] = entry
            if first:
                self.ask("notice", owner)
        if old:
            self.drop(old)
        return 0

    def get(self, owner: int, key: int) -> int:
        entry = self.things[owner].entries.get(key)
        if entry and entry.policy in ATOMIC:
            self.retain(entry.value)
            self.pools[-1].append(entry.value)
        return entry.value if entry else 0

    def remove(self, owner: int) -> None:
        entries = self.things[owner].entries
        ordinary = [key for key, entry in entries.items() if not entry.system]
        for entry in [entries.pop(key) for key in ordinary]:
            self.drop(entry)

    def copy(self, original: int) -> int:
        copy = self.ask("copy", original)
        if copy in self.things:
            self.retain(copy)
        else:
            self.new(copy)
        return copy

    def drop(self, entry: Entry) -> None:
        if entry.policy != ASSIGN:
            self.release(entry.value)

    def ask(self, event: str, thing: int) -> int:
        """Reports an event, and serves the driver until it says resume."""
        print(event, thing, flush=True)
        return self.serve()

    def serve(self) -> int:
        for line in sys.stdin:
            word, *numbers = line.split()
            if word == "resume":
                return int(numbers[0])
            if word == "hello":
                print("port 1", CAPABILITIES, flush=True)
            else:
                reply = getattr(self, word)(*map(int, numbers))
                print("ok", reply or 0, flush=True)
        sys.exit(0)


if __name__ == "__main__":
    sys.setrecursionlimit(20_000)
    Runtime().serve()
