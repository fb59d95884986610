"""Each script in sql/golden must print what the .txt beside it holds. With --update, it writes those files.

Those in sql/golden/passes, one for each pass of the planner, start from the tables of tables.setup.
"""
import os
import subprocess
import sys
from pathlib import Path

scripts = sorted((Path(__file__).parents[1] / "sql/golden").rglob("*.sql"))
assert scripts
for script in scripts:
    setup = "".join(path.read_text() for path in script.parent.glob("*.setup"))
    got = subprocess.run([os.environ["TABULA"], "sql"], input=setup + script.read_text(), text=True,
                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
    if "--update" in sys.argv:
        script.with_suffix(".txt").write_text(got)
    assert got == script.with_suffix(".txt").read_text(), f"{script.name} printed:\n{got}"
