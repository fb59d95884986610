"""Each folder of src/ includes only itself and earlier ones, through public headers too. The programs use none."""
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = """base catalog storage index expr jobs rules change timeline query plan exec sql/parse sql/bind sql/run
            world console codegen schedule sqlite save import record remote""".split()
# These come earlier, but are no part of what the folder may lean on.
APART = {"import": {"save"}, "remote": {"sqlite", "save", "import", "record"},
         "sql/parse": {"rules", "change", "timeline", "exec"}}
# The folder that carries out each public header. Any other holds only data, or belongs to base.
PUBLIC = {"detail/hot_state": "jobs", "builder": "change", "commands": "change", "part": "change", "changes": "timeline",
          "snapshot": "timeline", "detail/view_spec": "query", "detail/loop": "exec", "detail/cursor": "exec",
          "view": "exec", "query": "exec", "statement": "sql/bind", "handles": "world", "events": "world",
          "delta": "timeline", "edit": "timeline", "world": "world", "console": "console", "codegen": "codegen",
          "detail/system": "schedule", "schedule": "schedule", "tabula": "schedule", "sqlite": "sqlite",
          "recorder": "record", "remote": "remote", "imgui": "console", "detail/panel_state": "console"}


def folders_behind(path):
    return {PUBLIC.get(name, "base") for name in re.findall(r"#include <tabula/([\w/]+)\.hpp>", path.read_text())}


def folders_used(path):
    return set(re.findall(r'#include "([\w/]+)/', path.read_text()))


class Layers(unittest.TestCase):
    def test_the_library(self):
        source = ROOT / "src"
        self.assertEqual({path.parent.relative_to(source).as_posix() for path in source.glob("*/**/*pp")}, set(LAYERS))
        for place, layer in enumerate(LAYERS):
            allowed = set(LAYERS[:place + 1]) - APART.get(layer, set())
            for path in (source / layer).iterdir():
                self.assertLessEqual(folders_used(path) | folders_behind(path), allowed, path)

    def test_the_programs_and_the_public_headers(self):
        programs = [*ROOT.glob("tools/demos/*"), *ROOT.glob("tools/cli/*"), *ROOT.glob("tools/bench/*pp")]
        for path in [*programs, *ROOT.glob("include/**/*.hpp")]:
            self.assertFalse(folders_used(path) & set(LAYERS), path)
        for path in programs:
            self.assertNotRegex(path.read_text(), r"tabula/detail|(?<!CLI::)\bdetail::", path)
        for path in ROOT.glob("include/**/*.hpp"):
            self.assertNotIn("<fmt/", path.read_text(), path)


if __name__ == "__main__":
    unittest.main()
