"""The mutants in this folder, and how to build one beside an unchanged tree.

Each table in a .toml file is a mutant. In `file`, the text `old` must stand exactly once, white
space aside, and becomes `new`. `rule` is the rule that it breaks. `kind` says what must kill it:
a default `assoc check` for "behaviour" and "race", and for "other" the tests in the file `test`.
`also` is a second `file`, `old` and `new`, in another header.
"""
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ASSOC_BUILD", ROOT / "build/release"))


@dataclass
class Mutant:
    name: str
    rule: str
    kind: str
    file: str
    old: str
    new: str
    test: str = ""
    also: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        usual = {"dense": "store/laws_test.cpp", "runtime": "runtime/objects_test.cpp"}
        self.test = self.test or f"props/{usual[self.port]}"

    @property
    def port(self) -> str:
        return "runtime" if self.file.startswith("ref/runtime") else "dense"

    def mutated_files(self, root: Path = ROOT) -> dict[str, str]:
        texts = {}
        for edit in filter(None, (vars(self), self.also)):
            pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", edit["old"])))
            parts = re.split(pattern, (root / edit["file"]).read_text())
            if len(parts) != 2:
                raise SystemExit(f"{self.name}: its old text stands {len(parts) - 1} times")
            texts[edit["file"]] = edit["new"].join(parts)
        return texts


def read_mutants() -> list[Mutant]:
    return [Mutant(name, **fields) for path in sorted(Path(__file__).parent.glob("*.toml"))
            for name, fields in tomllib.loads(path.read_text()).items()]


def check(program: Path, port: str, *words: str) -> tuple[int, list[dict[str, Any]]]:
    """Runs `assoc check`, and gives its status and the rows that fail."""
    with tempfile.TemporaryDirectory() as folder:
        status = subprocess.run([str(program), "check", "--port", port, "--jobs", "1", "--json",
                                 "report.json", *words], cwd=folder, capture_output=True).returncode
        rows = json.loads(Path(folder, "report.json").read_text())["ports"][0]["results"]
    return status, [row for row in rows if row["verdict"] == "fail"]


class Workshop:
    """Compiles a few files from a mutated copy, and links them ahead of the unchanged rest."""

    def __init__(self, mutants: list[Mutant], build: Path, folder: Path) -> None:
        self.mutants, self.build, self.folder = mutants, build, folder
        for part in ("ref", "fuzz", "props"):
            shutil.copytree(ROOT / part, folder / part)
        for mutant in mutants:
            for file, text in mutant.mutated_files(folder).items():
                (folder / file).write_text(text)
        entries = json.loads((build / "compile_commands.json").read_text())
        self.commands = {entry["file"]: entry["command"] for entry in entries}

    def run(self, words: list[str]) -> None:
        done = subprocess.run(words, cwd=self.build, capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(f"{self.mutants[-1].name} does not build:\n{done.stderr}")

    def compile(self, source: str) -> str:
        output = self.folder / f"{source}.o"
        if not output.exists():
            command = self.commands[str(ROOT / source)]
            words = shlex.split(re.sub(rf"{re.escape(str(ROOT))}/(?=ref|fuzz|props)",
                                       f"{self.folder}/", command))
            words[words.index("-o") + 1] = str(output)
            self.run([*words, "-w", "-O1"])
        return str(output)

    def target_of(self, source: str) -> str:
        return str(re.findall(r"CMakeFiles/(\w+)\.dir", self.commands[str(ROOT / source)])[0])

    def link(self, target: str, user_of_headers: str) -> Path:
        """A changed header takes effect through `user_of_headers`."""
        sources = {each.file if each.file.endswith(".cpp") else user_of_headers
                   for each in self.mutants}
        command = subprocess.check_output(["ninja", "-t", "commands", "-s", f"bin/{target}"],
                                          cwd=self.build, text=True)
        words = shlex.split(command.split("&&")[1])
        program = self.folder / target
        words[words.index("-o") + 1] = str(program)
        replaced = tuple(f"/{Path(source).name}.o" for source in sources)
        kept = [word for word in words[1:] if not word.endswith(replaced)]
        self.run([words[0], *map(self.compile, sorted(sources)), *kept])
        return program

    def checker(self) -> Path:
        """The command, with the mutants in its built-in ports."""
        return self.link("assoc", f"fuzz/ports/{self.mutants[0].port}_port.cpp")
