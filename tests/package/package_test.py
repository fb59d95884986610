"""Builds games outside the checkout, in each way that the manual offers. Those that clone it use the last commit."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BARE = "-Dcpp_args=-fno-exceptions -fno-rtti -Wno-deprecated-declarations"
# Tabula in a few large units, which take the least time in all.
MESON_SETUP = "meson setup -Dunity_size=64"
CMAKE = "cmake -G Ninja -DCMAKE_UNITY_BUILD_BATCH_SIZE=64"


class Outside(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "tests/package/game", self.folder / "game")

    def sh(self, script, folder="", **variables):
        environment = os.environ | {"TABULA": str(ROOT), "HERE": str(self.folder)} | variables
        done = subprocess.run(["sh", "-ec", script], cwd=self.folder / folder, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, f"{script}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return done.stdout

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def unpack_archive(self):
        self.sh('meson dist -C "$TABULA/build/release" --no-tests --allow-dirty; tar xf "$TABULA"/build/release/meson-dist/*.tar.xz')


class Installed(Outside):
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
        self.assertNotRegex(self.sh("cat $(find prefix -name '*.pc')"), "(?i)boost|json")
        self.assertIn("checksum", self.sh("prefix/bin/tabula-demo turrets --frames 1; prefix/bin/tabula --version"))

    def test_cmake(self):
        self.install_release()
        self.assertEqual(self.with_cmake(), "42\n")

    def test_cmake_says_at_once_that_a_dependency_is_missing(self):
        self.install_release()
        for package, part in [("fmt", "tabula"), ("SQLite3", "sqlite")]:
            said = self.sh(f'! cmake -S game -B {part} -DCMAKE_DISABLE_FIND_PACKAGE_{package}=ON 2>&1',
                           CMAKE_PREFIX_PATH=str(self.folder / "prefix"))
            self.assertIn(f"tabula::{part} needs", said)

    def test_the_archive_as_shared_libraries_by_clang_without_exceptions(self):
        self.unpack_archive()
        self.sh(f"""{MESON_SETUP} built tabula-*/ --prefix "$HERE/prefix" -Ddefault_library=shared -Doptimization=0 -Dwerror=true \\
                        -Dtools=disabled -Dtests=disabled '{BARE}'
                    meson install -C built; rm -r built tabula-*/""", CXX="clang++-19")
        self.assertTrue(list(self.folder.glob("prefix/**/libtabula-remote.so")))
        self.assertEqual(self.with_cmake(), "42\n")
        self.assertEqual(self.with_pkg_config("tabula-sqlite tabula-remote"), "42\n")

    def test_the_core_alone_without_exceptions(self):
        said = self.sh(f"""mkdir only; cp "$(pkg-config --variable=pcfiledir fmt)/fmt.pc" only; git clone -q "$TABULA" source
                    PKG_CONFIG_LIBDIR="$HERE/only" CMAKE=false {MESON_SETUP} built source --prefix "$HERE/prefix" \\
                        -Doptimization=0 -Dwerror=true '{BARE}'
                    meson install -C built""")
        self.assertRegex(said, "tabula-sqlite *: left out: it needs SQLite")
        self.assertRegex(said, "programs *: left out: it needs tabula-sqlite and tabula-remote")
        self.assertEqual([path.name for path in self.folder.glob("prefix/**/*.a")], ["libtabula.a"])
        self.assertEqual(self.with_pkg_config("tabula", "-DWITHOUT_SAVES -DWITHOUT_SERVER -fno-exceptions -fno-rtti"), "42\n")


class FromSource(Outside):
    def cmake_game(self, lines):
        start = "cmake_minimum_required(VERSION 3.21)\nproject(game CXX)\nadd_executable(game main.cpp)\n"
        self.write("game/CMakeLists.txt", start + lines)

    def test_the_lines_of_the_readme_fetch_it_from_a_git_url(self):
        lines = re.search(r"^```cmake\n(.*?)^```", (ROOT / "README.md").read_text(), re.S | re.M)[1]
        self.cmake_game(f"{lines}target_link_libraries(game PRIVATE tabula::remote)")
        self.sh(f"""git clone -q "$TABULA" source; git -C source checkout -qB main
                   {CMAKE} -S game -B out -DTABULA_URL="file://$HERE/source" \\
                       -DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror -ffast-math -fno-exceptions'
                   cmake --build out""")
        self.assertEqual(self.sh("out/game"), "42\n")

    def test_add_subdirectory_as_shared_libraries_with_fetched_dependencies(self):
        self.cmake_game('add_subdirectory("$ENV{TABULA}" tabula)\ntarget_link_libraries(game PRIVATE tabula::sqlite)')
        said = self.sh(f"""mkdir -p fmt/include; cp -r /usr/include/fmt fmt/include; tar czf fmt.tar.gz fmt
                          cp -r "$SQLITE_SOURCE" sqlite; tar czf sqlite.tar.gz sqlite
                          {CMAKE} -S game -B out -DBUILD_SHARED_LIBS=ON -DCMAKE_CXX_FLAGS=-DWITHOUT_SERVER \\
                              -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON -DTABULA_FMT_URL="file://$HERE/fmt.tar.gz" \\
                              -DCMAKE_DISABLE_FIND_PACKAGE_SQLite3=ON -DTABULA_SQLITE_URL="$HERE/sqlite.tar.gz" \\
                              -DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON
                          cmake --build out; ldd out/game""")
        self.assertIn("tabula::remote is left out", said)
        self.assertIn("libtabula-sqlite.so", said)
        self.assertNotRegex(said, r"lib(fmt|sqlite3)\.so")
        self.assertEqual(self.sh("out/game"), "42\n")

    def test_cmake_prefers_the_targets_of_the_game(self):
        self.cmake_game("""foreach(name fmt sqlite3)
                             add_library(${name} INTERFACE)
                             target_compile_definitions(${name} INTERFACE OWN_${name})
                           endforeach()
                           add_subdirectory("$ENV{TABULA}" tabula)
                           target_link_libraries(game PRIVATE tabula::sqlite)""")
        commands = self.sh("cmake -S game -B out -G Ninja; ninja -C out -t commands game")
        self.assertIn("-DOWN_fmt -DOWN_sqlite3", commands)
        self.assertIn("-ffp-contract=off", commands)
        self.assertNotRegex(commands, r"lib(fmt|sqlite3)\.so|tabula-remote")

    def test_an_engine_exports_a_target_that_links_it_and_has_a_command_named_fmt(self):
        self.cmake_game("""add_custom_target(fmt)
                           add_subdirectory("$ENV{TABULA}" tabula)
                           add_library(engine STATIC main.cpp)
                           target_link_libraries(engine PUBLIC tabula::sqlite tabula::remote)
                           install(TARGETS engine tabula tabula-sqlite tabula-remote EXPORT engine)
                           install(EXPORT engine DESTINATION lib)""")
        commands = self.sh("""mkdir -p boost/boost json/include; touch boost/readme json/include/json.hpp
                              tar czf boost.tar.gz boost; tar czf json.tar.gz json
                              cmake -S game -B out -G Ninja -DTABULA_REMOTE=ON \\
                                  -DTABULA_BOOST_INCLUDE_DIR= -DTABULA_BOOST_URL="$HERE/boost.tar.gz" \\
                                  -DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON -DTABULA_JSON_URL="$HERE/json.tar.gz"
                              ninja -C out -t commands tabula-remote""")
        self.assertRegex(commands, r"-isystem \S+/tabula_boost-src -isystem \S+/tabula_json-src/include")
        self.assertNotIn("tabula::detail", next(self.folder.glob("out/CMakeFiles/Export/**/engine.cmake")).read_text())

    def test_the_two_files_of_the_archive(self):
        self.unpack_archive()
        self.sh("""mkdir tabula; cp tabula-*/amalgamation/tabula.?pp tabula; rm -r tabula-*/
                   strict='-std=c++20 -Wall -Wextra -Werror'
                   clang++-19 $strict -Wno-deprecated-declarations -fsyntax-only -DTABULA_WITHOUT_SAVES tabula/tabula.cpp &
                   core_alone=$!
                   c++ $strict -DTWO_FILES -DWITHOUT_SERVER -I. game/main.cpp tabula/tabula.cpp -lfmt -lsqlite3
                   wait $core_alone""")
        self.assertIn("-fno-fast-math", self.sh("! c++ -std=c++20 -E -funsafe-math-optimizations tabula/tabula.cpp 2>&1 -o out"))
        self.assertEqual(self.sh("./a.out"), "42\n")

    def test_meson_takes_the_wraps_of_the_game(self):
        self.write("game/meson.build", """project('game', 'cpp', default_options: ['cpp_std=c++20'])
            executable('game', 'main.cpp', cpp_args: '-DWITHOUT_SERVER', dependencies: dependency('tabula-sqlite'))""")
        self.write("game/subprojects/tabula.wrap", "[wrap-file]\n[provide]\ndependency_names = tabula-sqlite\n")
        for name in ["fmt", "sqlite3"]:
            self.write(f"game/subprojects/{name}.wrap", f"[wrap-file]\ndirectory = own-{name}\n[provide]\n{name} = own_dep\n")
        self.write("game/subprojects/own-fmt/meson.build", """project('fmt', version: '9.1.0')
            own_dep = declare_dependency(compile_args: '-DFMT_HEADER_ONLY')""")
        self.write("game/subprojects/own-sqlite3/meson.build", """project('sqlite3', 'c', version: '3.50.0')
            own_dep = declare_dependency(link_with: static_library('own', 'sqlite3.c'), include_directories: '.')""")
        said = self.sh(f"""cp "$SQLITE_SOURCE"/sqlite3.[ch] game/subprojects/own-sqlite3
                          git clone -q "$TABULA" game/subprojects/tabula
                          PKG_CONFIG_LIBDIR=none CMAKE=false {MESON_SETUP} out game -Dbuildtype=plain; ninja -C out; ldd out/game""")
        self.assertNotRegex(said, r"lib(fmt|sqlite3)\.so")
        self.assertEqual(self.sh("out/game"), "42\n")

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
