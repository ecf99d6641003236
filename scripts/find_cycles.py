"""Refuses a cycle of includes or calls among the files of a folder. A source and its header count as one.

usage: find_cycles.py BUILD_FOLDER, from the project's root. The calls are read from that build's objects."""
import graphlib
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


def includes(folder: Path) -> Iterator[tuple[str, str]]:
    for source in folder.glob("*.[ch]"):
        for header in re.findall(rf'^#include "{folder.name}/(\w+)\.h"', source.read_text(), re.MULTILINE):
            yield source.stem, header


def symbols(compiled: Path, *options: str) -> list[str]:
    return subprocess.check_output(["nm", "--just-symbols", *options, compiled], text=True).split()


def calls(folder: Path, build: Path) -> Iterator[tuple[str, str]]:
    objects = {source.stem: build / f"CMakeFiles/tt_{folder}.dir/{source}.o"
               for source in folder.glob("*.c") if source.stem != "main"}
    owners = {symbol: name for name, path in objects.items() for symbol in symbols(path, "--defined-only", "-g")}
    for name, path in objects.items():
        yield from ((name, owners[symbol]) for symbol in symbols(path, "--undefined-only") if symbol in owners)


def cycle_in(folder: Path, build: Path) -> list[str]:
    graph: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for user, used in [*includes(folder), *calls(folder, build)]:
        if user != used:
            graph.add(user, used)
    try:
        graph.prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []


def main() -> int:
    build = Path(sys.argv[1])
    folders = re.findall(r"^folder\((\w+)", Path("CMakeLists.txt").read_text(), re.MULTILINE)
    cycles = {folder: cycle for folder in folders if (cycle := cycle_in(Path(folder), build))}
    for folder, cycle in cycles.items():
        print(f"{folder}/ has a cycle: {' -> '.join(cycle)}", file=sys.stderr)
    return 1 if cycles else 0


if __name__ == "__main__":
    sys.exit(main())
