"""Builds games outside the checkout, in each way that the manual offers. All but the first two use the last commit."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BARE = "-Dcpp_args=-fno-exceptions -fno-rtti -Wno-deprecated-declarations"


class Package(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "tests/package/game", self.folder / "game")

    def sh(self, script, folder="", **variables):
        environment = os.environ | {"TABULA": str(ROOT), "HERE": str(self.folder)} | variables
        done = subprocess.run(["sh", "-ec", script], cwd=self.folder / folder, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, f"{script}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return done.stdout

    def install_release(self):
        """Into a folder that it was not configured for, so the packages must be able to move."""
        self.sh('meson install -C "$TABULA/build/release" --no-rebuild --destdir "$HERE/staged"; mv staged/usr/local prefix')

    def with_pkg_config(self, packages, flags=""):
        found = next(self.folder.glob("prefix/**/pkgconfig"))
        return self.sh(f"c++ -std=c++20 {flags} game/main.cpp $(pkg-config --cflags --libs {packages}) -o a.out; ./a.out",
                       PKG_CONFIG_PATH=str(found), LD_LIBRARY_PATH=str(found.parent))

    def with_cmake(self):
        self.sh('cmake -S game -B out -G Ninja -DCMAKE_PREFIX_PATH="$HERE/prefix"; cmake --build out')
        return self.sh("out/game")

    def test_pkg_config(self):
        self.install_release()
        self.assertEqual(self.with_pkg_config("tabula-sqlite tabula-remote"), "42\n")
        self.assertIn("checksum", self.sh("prefix/bin/tabula-demo turrets --frames 1; prefix/bin/tabula --version"))

    def test_cmake(self):
        self.install_release()
        self.assertEqual(self.with_cmake(), "42\n")

    def test_the_archive_as_shared_libraries_by_clang_without_exceptions(self):
        self.sh('meson dist -C "$TABULA/build/release" --no-tests --allow-dirty; tar xf "$TABULA"/build/release/meson-dist/*.tar.xz')
        self.sh(f"""meson setup built tabula-*/ --prefix "$HERE/prefix" -Ddefault_library=shared -Doptimization=0 -Dwerror=true \\
                        -Dtools=disabled -Dtests=disabled '{BARE}'
                    meson install -C built; rm -r built tabula-*/""", CXX="clang++-19")
        self.assertTrue(list(self.folder.glob("prefix/**/libtabula-remote.so")))
        self.assertEqual(self.with_cmake(), "42\n")
        self.assertEqual(self.with_pkg_config("tabula-sqlite tabula-remote"), "42\n")

    def test_the_core_alone_without_exceptions(self):
        self.sh(f"""mkdir only; cp "$(pkg-config --variable=pcfiledir fmt)/fmt.pc" only; git clone -q "$TABULA" source
                    PKG_CONFIG_LIBDIR="$HERE/only" CMAKE=false meson setup built source --prefix "$HERE/prefix" \\
                        -Doptimization=0 -Dwerror=true '{BARE}'
                    meson install -C built""")
        self.assertEqual([path.name for path in self.folder.glob("prefix/**/*.a")], ["libtabula.a"])
        self.assertEqual(self.with_pkg_config("tabula", "-DCORE_ALONE -fno-exceptions -fno-rtti"), "42\n")

    def test_the_tutorial_as_a_subproject_from_a_git_url(self):
        """A block after "Write `NAME`:" is that file, and a text block is how the last commands' output ends."""
        (self.folder / "empty").mkdir()
        blocks = re.findall(r"(?:Write `(\S+)`:\s*)?^```(\w+)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.S | re.M)
        self.assertEqual([kind for _, kind, _ in blocks].count("text"), 2)
        output = ""
        for name, kind, text in blocks:
            if name:
                (self.folder / "empty" / name).write_text(text)
            elif kind == "text":
                self.assertEqual(output[-len(text):], text)
            elif not text.startswith("apt-get"):
                output = self.sh(text, "empty", TABULA=ROOT.as_uri())


if __name__ == "__main__":
    unittest.main()
