"""A mistake in a user's code gives one compiler error, which says what to do, and right code gives none.

Usage: INCLUDE COMPILER...
"""
import re
import subprocess
import sys

PRELUDE = """
#include <memory>
#include <set>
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
    "w.send(Position{});": "is not an event",
    "w.query<Position>().sum([](Entity, const Position& p) { return p.x; });": "a total is of a member",
    "w.query<Position>().sum(col(&Position::x));": "a total is of a member",
    "[[maybe_unused]] Position& p = *w.write<Position>({});": "deleted",
    'Schedule(w).add("s", [](auto) {});': "each of its parameters",
}

DECLARATIONS = {
    'struct A { int x : 3; }; TABULA_TABLE(A, "a", x);': "a bit-field",
    'class A { int x; }; TABULA_TABLE(A, "a", x);': "a private member",
    'struct A { int* x; }; TABULA_TABLE(A, "a", x);': "a pointer cannot be saved",
    'struct A { std::vector<std::shared_ptr<int>> x; }; TABULA_AUTO(A, "a");': "a pointer cannot be saved",
    'struct A { int x : 3; }; TABULA_AUTO(A, "a");': "no base or bit-field",
    'struct A : Position { int y; }; TABULA_AUTO(A, "a");': "no base or bit-field",
    'struct A { int x; }; TABULA_AUTO(A, "a", TABULA_OMIT(y));': "names no member",
    'struct B { int x; }; struct A { B b; }; TABULA_AUTO(A, "a");': "is not described",
    'struct B : std::vector<int> { int gold; }; struct A { B b; }; TABULA_AUTO(A, "a");': "only a container's elements",
    'struct A { std::set<int, bool (*)(int, int)> s; }; TABULA_AUTO(A, "a");': "only a container's elements",
    'struct B {}; TABULA_AS(B, int, [](int) { return 1; }, [](int) { return B{}; }); struct A { B b; }; TABULA_AUTO(A, "a");':
        "TABULA_AS needs a function",
}

RIGHT_CODE = [
    "#include <X11/Xlib.h>\n#include <tabula/sqlite.hpp>\ntabula::Status saved; Status x11 = XInitThreads();",
    "#include <tabula/world.hpp>\n#include <X11/Xlib.h>\n#include <tabula/remote.hpp>\ntabula::Status served;",
    "#include <tabula/world.hpp>\nbool f(tabula::Value* a, tabula::Value* b) { return std::ranges::less{}(a, b); }",
]


def output_for(source):
    return subprocess.run([*sys.argv[2:], "-std=c++20", "-fsyntax-only", "-I", sys.argv[1], "-xc++", "-"],
                          input=source, capture_output=True, text=True).stderr.splitlines()


def errors_in(source):
    return [line for line in output_for(source) if "error:" in line]


for declaration, advice in DECLARATIONS.items():
    lines = output_for(f"{PRELUDE} {declaration} void f(World& w) {{ w.define<A>(); }}")
    errors = [line for line in lines if "error:" in line]
    # Compilers differ in how much of the source they quote.
    messages = [line for line in lines if not re.match(r" *\d* \|", line)]
    assert len(errors) == 1 and advice in errors[0] and len(messages) < 40, "\n".join([declaration, *lines])
for mistake, advice in MISTAKES.items():
    errors = errors_in(f"{PRELUDE} void f(World& w) {{ {mistake} }}")
    assert len(errors) == 1 and advice in errors[0], f"{mistake}\n{errors}"
for code in RIGHT_CODE:
    errors = errors_in(code)
    assert not errors, f"{code}\n{errors}"
