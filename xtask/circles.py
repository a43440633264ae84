"""Fails if modules of a crate import each other in a circle.

    python xtask/circles.py

A module depends on the files that define what it names. Declaring a child, or re-exporting from one, is no dependence.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

REEXPORT = r"pub(?:\(\w+\))? use ([^;]+);"
IMPORT = r"\buse ([^;]+);"
DEFINITION = r"\b(?:struct|enum|fn|const|type|trait|static) "

ItemPath = tuple[str, ...]


def flatten(tree: str) -> Iterator[str]:
    """Gives `a::b` and `a::c` for `a::{b, c}`."""
    prefix, brace, rest = tree.strip().partition("{")
    if not brace:
        yield prefix
        return
    depth = 0
    branch = ""
    for character in rest.removesuffix("}") + ",":
        if character == "," and depth == 0:
            yield from (prefix + path for path in flatten(branch) if path)
            branch = ""
        else:
            depth += (character == "{") - (character == "}")
            branch += character


class Crate:
    def __init__(self, source: Path) -> None:
        self.texts: dict[ItemPath, str] = {}
        for file in source.rglob("*.rs"):
            module = tuple(
                part for part in file.relative_to(source).with_suffix("").parts if part not in ("lib", "mod")
            )
            without_tests = file.read_text().split("#[cfg(test)]\nmod tests {")[0]
            self.texts[module] = re.sub(r"//.*", "", without_tests)

    def resolve(self, module: ItemPath, path: str) -> ItemPath | None:
        """The path from the crate's root, or none if it leads out of the crate."""
        parts = [part.strip() for part in path.split(" as ")[0].split("::")]
        if parts[0] == "crate":
            return tuple(parts[1:])
        if parts[0] not in ("self", "super") and (*module, parts[0]) not in self.texts:
            return None
        while parts and parts[0] in ("self", "super"):
            if parts.pop(0) == "super":
                module = module[:-1]
        return (*module, *parts)

    def owner(self, path: ItemPath) -> ItemPath:
        """The module that defines an item, behind any re-exports."""
        module = next(path[:length] for length in range(len(path), -1, -1) if path[:length] in self.texts)
        if module == path:
            return module
        name = path[len(module)]
        for tree in re.findall(REEXPORT, self.texts[module]):
            for exported in filter(None, (self.resolve(module, own) for own in flatten(tree))):
                if exported[-1] == name and exported != path:
                    return self.owner(exported)
                if exported[-1] == "*" and re.search(DEFINITION + name + r"\b", self.texts.get(exported[:-1], "")):
                    return exported[:-1]
        return module

    def dependencies(self, module: ItemPath) -> set[ItemPath]:
        text = re.sub(REEXPORT + r"|pub\(in [^)]*\)", "", self.texts[module])
        imported = [path for tree in re.findall(IMPORT, text) for path in flatten(tree)]
        spelled_out = re.findall(r"(?<![:\w])\w+(?:::\w+)+", re.sub(IMPORT, "", text))
        paths = (self.resolve(module, path) for path in imported + spelled_out)
        return {self.owner(path) for path in paths if path is not None} - {module}


def main() -> None:
    circles = []
    for source in sorted(ROOT.glob("crates/*/src")):
        crate = Crate(source)
        try:
            graphlib.TopologicalSorter({module: crate.dependencies(module) for module in crate.texts}).prepare()
        except graphlib.CycleError as error:
            names = ("::".join(module) or "lib" for module in reversed(error.args[1]))
            circles.append(f"{source.parent.name}: {' uses '.join(names)}")
    if circles:
        sys.exit("\n".join(circles))


if __name__ == "__main__":
    main()
