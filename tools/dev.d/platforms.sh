# shellcheck shell=bash
# `tools/dev platforms`: the tests with other compilers, libraries and processors.

platforms=(newest libc++ aarch64 wasm windows)

# test_platform NAME OPTION... builds and tests build/NAME. The programs of build/release open its saves.
test_platform() {
    configure "$1" "-Dnative_tools=$PWD/build/release/tools" "${in_few_units[@]}" "${@:2}"
    ninja -C "build/$1" >&2
    meson test -C "build/$1" --no-rebuild --print-errorlogs "${without_long_suites[@]}"
}

# describe_package ROOT NAME CFLAGS LIBS lets pkg-config find it, with this machine's version.
describe_package() {
    printf 'Name: %s\nDescription: %s\nVersion: %s\nCflags: %s\nLibs: %s\n' "$2" "$2" "$(pkg-config --modversion "$2")" "$3" "$4" >"$1/$2.pc"
}

# use_root ROOT SQLITE_HEADERS SQLITE_LIBRARY shows a cross compiler that SQLite, and this machine's copy of each
# dependency that can be used as headers alone.
use_root() {
    local root=$1
    mkdir -p "$root/headers/include" "$root/headers/lib"
    ln -sf /usr/include/{boost,doctest,fmt,glm,nlohmann} "$2/sqlite3.h" "$root/headers/include"
    describe_package "$root" fmt "-I$root/headers/include -DFMT_HEADER_ONLY" ''
    describe_package "$root" glm '' ''
    describe_package "$root" nlohmann_json '' ''
    describe_package "$root" sqlite3 '' "$3"
    export PKG_CONFIG_LIBDIR=$root BOOST_ROOT=$root/headers
}

# use_root_with_own_sqlite ROOT ARCHIVER COMPILER OPTION... compiles SQLite first.
use_root_with_own_sqlite() {
    local root=$1 source
    source=$(sqlite_source)
    mkdir -p "$root"
    [[ -f $root/sqlite3.o ]] || "${@:3}" -O1 -c "$source/sqlite3.c" -o "$root/sqlite3.o" >&2
    "$2" rcs "$root/libsqlite3.a" "$root/sqlite3.o"
    use_root "$root" "$source" "$root/libsqlite3.a"
}

# Shared libraries, so that a function that is not exported shows, and the kernels for processors without AVX2.
# Warnings are not errors, since they change unasked.
platform_newest() {
    local root=$PWD/build/newest-root
    [[ -x $root/bin/g++ ]] || from_conda_forge "$root" "the newest compiler and libraries" \
        gxx fmt libsqlite meson ninja cmake pkg-config libboost-headers nlohmann_json cli11 libedit glm lua=5.4 doctest imgui \
        xorg-libx11 xorg-xorgproto
    export PATH=$root/bin:$PATH PKG_CONFIG_LIBDIR=$root/lib/pkgconfig:$root/share/pkgconfig CMAKE_PREFIX_PATH=$root BOOST_ROOT=$root
    export CXX=g++ CXXFLAGS="-isystem $root/include -DTABULA_NO_AVX2" LDFLAGS="-L$root/lib -Wl,-rpath,$root/lib"
    TABULA_WERROR=false test_platform newest -Ddefault_library=shared
}

# Debian's build of fmt is for libstdc++, so only its headers are used.
platform_libc++() {
    need clang-19 libc++-19-dev libc++abi-19-dev
    mkdir -p build/libc++-root
    describe_package build/libc++-root fmt -DFMT_HEADER_ONLY ''
    export PKG_CONFIG_PATH=$PWD/build/libc++-root CXX='clang++-19 -stdlib=libc++'
    test_platform libc++ -Dcpp_args=-Wno-deprecated-declarations
}

platform_aarch64() {
    need g++-aarch64-linux-gnu qemu-user
    use_root_with_own_sqlite "$PWD/build/aarch64-root" aarch64-linux-gnu-ar aarch64-linux-gnu-gcc
    test_platform aarch64 --cross-file package/aarch64.ini -Dremote=disabled -Dtools=disabled
}

platform_wasm() {
    local root=$PWD/build/wasm-root
    [[ -x $root/bin/em++ ]] || from_conda_forge "$root" Emscripten emscripten
    export PATH=$root/bin:$PATH
    use_root_with_own_sqlite "$root" emar emcc -DSQLITE_THREADSAFE=0
    test_platform wasm --cross-file package/wasm.ini -Dremote=disabled -Dtools=disabled
}

platform_windows() {
    local root=$PWD/build/windows-root compiler=x86_64-w64-mingw32-g++-posix runtime
    need g++-mingw-w64-x86-64-posix wine wine64
    [[ -f $root/Library/bin/sqlite3.dll ]] || from_conda_forge "$root" "SQLite for Windows" --no-deps --platform win-64 libsqlite
    use_root "$root" "$root/Library/include" "$root/Library/lib/sqlite3.lib"
    runtime="$(dirname "$($compiler -print-file-name=libstdc++-6.dll)");$(dirname "$($compiler -print-file-name=libwinpthread-1.dll)")"
    export WINEPREFIX=$PWD/build/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' MESON_TESTTHREADS=1
    export WINEPATH="$root/Library/bin;$runtime;$PWD/build/windows-dll/src"
    wineboot >/dev/null 2>&1 # so that no test inherits the start of Wine's services
    test_platform windows --cross-file package/mingw.ini -Dtools=disabled
    test_platform windows-dll --cross-file package/mingw.ini -Dtools=disabled -Ddefault_library=shared -Dcpp_link_args=
}

run_platforms() {
    local name
    (($#)) || set -- "${platforms[@]}"
    for name; do
        [[ $(type -t "platform_$name") == function ]] && continue
        echo "There is no platform $name. The platforms are: ${platforms[*]}" >&2
        exit 2
    done
    configure release
    ninja -C build/release tools/tabula tools/tabula-demo >&2
    for name; do
        echo "Platform $name" >&2
        ("platform_$name")
    done
}
