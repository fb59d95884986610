#!/usr/bin/env python3
"""Writes the core and saves as tabula.hpp and tabula.cpp. Usage: amalgamate.py [FOLDER]

`meson dist` runs it without a folder, and the files then go into the archive's folder amalgamation.
"""
import os
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OWN_INCLUDE = re.compile(r'^#include (?:<(tabula/.+)>|"(.+)")\n', re.MULTILINE)

SOURCE_PRELUDE = """\
// Compile it as C++20, with fmt and SQLite. Define TABULA_WITHOUT_SAVES to do without SQLite.

// Results have the same bits on every processor only if each operation on floats rounds once, as written.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \\
    defined(__NO_SIGNED_ZEROS__) || defined(_M_FP_FAST) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Compile tabula.cpp with -fno-fast-math or /fp:precise. The rest of the game can keep its flags."
#elif defined(__i386__) && !defined(__SSE2_MATH__)
#error "Compile tabula.cpp with -msse2 -mfpmath=sse."
#elif defined(__clang__)
#pragma float_control(precise, on)
#pragma clang fp contract(off)
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#endif

#include "tabula.hpp"
"""


def read(path: str) -> str:
    return (ROOT / path).read_text(encoding="utf-8")


def embedded_save_format() -> str:
    """The header that the other builds make from schema/embed.hpp.in."""
    text = read("schema/save_format.sql").replace("\n", '\n)embedded" R"embedded(')
    header = read("schema/embed.hpp.in").replace("@NAME@", "save_format_sql")
    return header.replace("@SOURCE@", "schema/save_format.sql").replace("@TEXT@", text)


class Joiner:
    """Gives each file once, after the files of Tabula that it includes."""

    def __init__(self) -> None:
        self.given: set[str] = set()

    def join(self, paths: list[str]) -> str:
        return "".join(self.with_includes(path) for path in paths)

    def with_includes(self, path: str) -> str:
        if path in self.given:
            return ""
        self.given.add(path)
        text = embedded_save_format() if path == "src/save_format_sql.hpp" else read(path)
        includes = [f"include/{public}" if public else f"src/{private}" for public, private in OWN_INCLUDE.findall(text)]
        body = OWN_INCLUDE.sub("", text).replace("#pragma once\n", "")
        return f"{self.join(includes)}\n// ---- {path}\n{body}"


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(os.environ["MESON_PROJECT_DIST_ROOT"]) / "amalgamation"
    licence = "".join(f"// {line}".rstrip() + "\n" for line in read("LICENSE").splitlines())
    notice = f"// Tabula's core and saves. This file is generated, so make changes in the files that it names.\n//\n{licence}\n"
    sources = read("src/sources.txt").split()
    with_sqlite = ("sqlite/", "save/", "import/", "record/")
    core = [f"src/{name}" for name in sources if not name.startswith((*with_sqlite, "remote/"))]
    saves = [f"src/{name}" for name in sources if name.startswith(with_sqlite)]

    joiner = Joiner()
    public = [f"include/tabula/{name}.hpp" for name in ("tabula", "sqlite", "recorder")]
    header = f"{notice}#pragma once\n{joiner.join(public)}"
    source = f"{notice}{SOURCE_PRELUDE}{joiner.join(core)}\n#ifndef TABULA_WITHOUT_SAVES\n{joiner.join(saves)}#endif\n"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tabula.hpp").write_bytes(header.encode())
    (folder / "tabula.cpp").write_bytes(source.encode())


if __name__ == "__main__":
    main()
