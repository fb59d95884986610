"""A mistake in a user's code gives one compiler error, which says what to do. Usage: INCLUDE COMPILER..."""
import subprocess
import sys

PRELUDE = """
#include <memory>
#include <tabula/tabula.hpp>
using namespace tabula;
struct Position { float x; };
struct Velocity { float x; };
TABULA_TABLE(Position, "position", x);
TABULA_TABLE(Velocity, "velocity", x);
"""

MISTAKES = {
    "w.query<Position, const Velocity>().each([](Position&) {});": "the callback must take",
    "w.query<Position, const Velocity>().each([](Position&, Velocity&) {});": "the callback must take",
    "w.query<Position>().each([](Position&) { return true; });": "return void or Flow",
    'Schedule(w).add("s", [](Position&) {});': "each of its parameters",
    'Schedule(w).add("s", [](auto) {});': "each of its parameters",
}

for mistake, advice in MISTAKES.items():
    done = subprocess.run([*sys.argv[2:], "-std=c++20", "-fsyntax-only", "-I", sys.argv[1], "-xc++", "-"],
                          input=f"{PRELUDE} void f(World& w) {{ {mistake} }}", capture_output=True, text=True)
    errors = [line for line in done.stderr.splitlines() if "error:" in line]
    assert len(errors) == 1 and advice in errors[0], f"{mistake}\n{done.stderr}"
