"""Makes a program of a page's C++ examples. Usage: PAGE OUTPUT

Blocks that start with a declaration go at file scope, and the rest go into main(), in order.
"""
import re
import sys
from pathlib import Path

page = Path(sys.argv[1])
text = page.read_text()
outside: list[str] = []
inside: list[str] = []
for block in re.finditer(r"^```cpp\n(.*?)^```", text, re.S | re.M):
    line = text.count("\n", 0, block.start(1)) + 1
    is_declaration = re.match(r"#include|struct |enum |void |TABULA_", block[1])
    (outside if is_declaration else inside).append(f'#line {line} "{page.name}"\n{block[1]}')

Path(sys.argv[2]).write_text(f"#undef NDEBUG\n#include <cassert>\n{''.join(outside)}int main() {{\n{''.join(inside)}}}\n")
