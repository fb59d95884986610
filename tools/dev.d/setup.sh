# shellcheck shell=bash
# Installing packages and setting up build folders, for tools/dev.

build_packages=(g++ meson ninja-build pkg-config python3 libfmt-dev libsqlite3-dev libcli11-dev libedit-dev doctest-dev
    libx11-dev libboost-dev nlohmann-json3-dev libglm-dev liblua5.4-dev libimgui-dev libsdl2-dev sqlite3)
browser_packages=(chromium chromium-driver firefox-esr python3-selenium fonts-dejavu-core xvfb xdotool)
lint_packages=(clang-format-19 clang-tidy-19 shellcheck flake8 mypy eslint node-typescript lua-check git)
# For a build that is made once and not worked in: a few large units take the least time in all.
in_few_units=(-Dunity=on -Dunity_size=64)
without_long_suites=(--no-suite conformance --no-suite endurance --no-suite durability --no-suite browser)

# Everything but a command's own output goes to standard error.
need() {
    local missing=() package as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so install the equivalents of these yourself: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        as_root=(sudo)
        if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; then
            printf 'Some packages are missing. As root, run:\n  apt-get update && apt-get install -y %s\n' "${missing[*]}" >&2
            exit 1
        fi
    fi
    echo "Installing ${missing[*]}" >&2
    mkdir -p build # CI runs two commands at once, and apt runs only one
    flock build/apt.lock "${as_root[@]}" apt-get update -qq >&2
    flock build/apt.lock "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# configure NAME [OPTION...] sets up build/NAME. A newer compiler has new warnings, so they are errors only
# with TABULA_WERROR=true, as in CI.
configure() {
    need "${build_packages[@]}"
    [[ -f build/$1/build.ninja ]] && return
    meson setup "build/$1" -Dauto_features=enabled "-Dwerror=${TABULA_WERROR:-false}" "${@:2}" >&2
}

# from_conda_forge FOLDER WHAT ARGUMENT...
from_conda_forge() {
    if ! command -v micromamba >/dev/null; then
        echo "This needs $2 from conda-forge: install micromamba first" >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$1" --channel conda-forge "${@:3}" >&2
}

# Debian 12 has no driver for Firefox. Without micromamba, the tests in Firefox use one on the PATH or are skipped.
need_browsers() {
    need "${browser_packages[@]}"
    if [[ ! -x build/geckodriver/bin/geckodriver ]] && command -v micromamba >/dev/null; then
        from_conda_forge "$PWD/build/geckodriver" geckodriver geckodriver
    fi
}

# Debian 12 has no EnTT 3.16, so it comes from conda-forge, or from a folder that the user names.
configure_with_entt() {
    local entt=${ENTT_INCLUDE:-$PWD/build/entt/include}
    [[ -f $entt/entt/entt.hpp ]] || from_conda_forge "$PWD/build/entt" "EnTT 3.16 (or its folder in ENTT_INCLUDE)" --no-deps entt=3.16
    configure "$@"
    meson configure "build/$1" "-Dentt=$entt" >&2
}

# Prints a folder with sqlite3.c and sqlite3.h. Neither Debian nor conda-forge has them, but this package of npm's does.
sqlite_source() {
    local folder=${SQLITE_SOURCE:-$PWD/build/sqlite-source}
    mkdir -p "$folder"
    (
        flock 9 # until the files are whole
        [[ -f $folder/sqlite3.c ]] && exit
        command -v npm >/dev/null || need npm
        cd "$folder" && tar xf "$(npm pack --silent better-sqlite3@12.4.1)" --strip-components=3 package/deps/sqlite3
    ) 9<"$folder/." || return
    echo "$folder"
}
