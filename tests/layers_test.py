"""Each folder of src/ includes only itself and earlier ones, and the games include none."""
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LAYERS = """base catalog storage index expr jobs rules change timeline query plan exec sql/parse sql/bind sql/run
            world console schedule sqlite save import remote""".split()
# These come earlier, but are no part of what the folder may lean on.
APART = {"import": {"save"}, "remote": {"sqlite", "save", "import"}, "sql/parse": {"rules", "change", "timeline", "exec"}}


def folders_used(path):
    return set(re.findall(r'#include "([\w/]+)/', path.read_text()))


class Layers(unittest.TestCase):
    def test_the_library(self):
        source = ROOT / "src"
        self.assertEqual({path.parent.relative_to(source).as_posix() for path in source.glob("*/**/*pp")}, set(LAYERS))
        for place, layer in enumerate(LAYERS):
            allowed = set(LAYERS[:place + 1]) - APART.get(layer, set())
            for path in (source / layer).iterdir():
                self.assertLessEqual(folders_used(path), allowed, path)

    def test_the_games_and_the_public_headers(self):
        for path in [*ROOT.glob("tools/demos/*"), *ROOT.glob("include/**/*.hpp")]:
            self.assertFalse(folders_used(path), path)
        for path in ROOT.glob("tools/demos/*"):
            self.assertNotIn("detail", path.read_text(), path)
        for path in ROOT.glob("include/**/*.hpp"):
            self.assertNotIn("<fmt/", path.read_text(), path)


if __name__ == "__main__":
    unittest.main()
