"""The games as this build's platform plays them. Their saves are opened by the programs of the machine that builds.

The arguments are the program that plays them, and the games that it lacks.
"""
import os
import shlex
import sys
import unittest

from common import InFolder, demo, run
from demos_test import GAMES


class Platform(InFolder):
    def test_each_game_gives_its_checksum_and_a_save_that_plays_on_elsewhere(self):
        emulator = shlex.split(os.environ.get("MESON_EXE_WRAPPER", ""))
        for (game, *size), checksum in GAMES.items():
            if game in sys.argv[2:]:
                continue
            save = self.folder / f"{game}.db"
            played = run(*emulator, sys.argv[1], game, save, *size[1:])
            self.assertEqual((played.returncode, played.stdout), (0, f"checksum {checksum}\n"), played.stderr)
            loaded = demo(game, "--load", save, "--frames", 13)
            self.assertEqual((loaded.returncode, loaded.stdout), (0, f"checksum {checksum}\n"), loaded.stderr)
            self.assertNotIn("edited", loaded.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
