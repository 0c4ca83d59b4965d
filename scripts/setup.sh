# shellcheck shell=bash
# The install and build steps that the scripts share. Sourcing this file enters the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

libraries=(libglib2.0-dev libdw-dev libelf-dev libiberty-dev libsqlite3-dev libjson-c-dev
    libzstd-dev zlib1g-dev)
build_packages=(gcc libc6-dev cmake ninja-build pkg-config valgrind esbuild node-prismjs
    "${libraries[@]}")
bench_packages=(python3 time g++ bzip2 sqlite3 lua5.4 perl)
test_packages=(git zstd clang libclang-rt-dev clang-format clang-tidy shellcheck flake8 mypy
    node-typescript libcmocka-dev python3-pytest python3-pytest-xdist dpkg-dev patch file man-db
    qemu-user llvm gfortran libzydis-dev libc6-dbg chromium lcov graphviz lld mold dwz libjemalloc-dev
    openmpi-bin libopenmpi-dev chromium-driver python3-selenium "${bench_packages[@]}")

command -v rustc >/dev/null || test_packages+=(rustc)
command -v npm >/dev/null || test_packages+=(npm)

# An x86-64 host also builds for AArch64, and runs the result under QEMU.
arm64=$PWD/build/arm64
crosses() { [ "$(uname -m)" = x86_64 ]; }
if crosses; then
    build_packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
    test_packages+=(g++-aarch64-linux-gnu)
fi

say() { printf '== %s\n' "$*" >&2; }

# install_packages PACKAGE...: installs those that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "This script needs Debian or Ubuntu. Elsewhere, see docs/installing.md."
        exit 1
    fi
    local package missing=() as_root=()
    for package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    say "Installing ${missing[*]}"
    "${as_root[@]}" apt-get -qq update || say "Going on with the package lists that could be read"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# Runs apt-get as if on an empty arm64 system. It needs no root and changes nothing outside build/.
arm64_apt() {
    local state=$arm64/apt sources=() ID VERSION_CODENAME
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    touch "$state/status"
    echo '#clear APT::Update;' >"$state/no-hooks.conf"
    # shellcheck disable=SC1091
    read -r ID VERSION_CODENAME < <(. /etc/os-release && echo "$ID ${VERSION_CODENAME-}")
    if [ "$ID" = ubuntu ]; then # Its arm64 packages are not on the ordinary mirrors.
        printf 'deb [signed-by=%s] http://ports.ubuntu.com/ubuntu-ports %s main universe\n' \
            /usr/share/keyrings/ubuntu-archive-keyring.gpg "$VERSION_CODENAME" >"$state/sources.list"
        sources=(-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-)
    fi
    apt-get -qq -c "$state/no-hooks.conf" "${sources[@]}" \
        -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state" \
        -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true "$@"
}

# unpack_arm64 NAME APT_ARGUMENT...: fetches arm64 packages and unpacks them in build/arm64/NAME.
# Installing them instead would replace the host's own.
unpack_arm64() {
    local root=$arm64/$1 archives=$arm64/apt/archives archive link
    shift
    [ "$(cat "$root/.contents" 2>/dev/null)" != "$*" ] || return 0
    say "Fetching arm64 packages into ${root#"$PWD"/}: $*"
    rm -rf "$root" "$archives"
    arm64_apt update || say "Going on with the package lists that could be read"
    (cd "$archives" && arm64_apt "$@" >/dev/null)
    mkdir -p "$root/usr/lib"
    ln -s usr/lib "$root/lib"
    for archive in "$archives"/*.deb; do
        dpkg-deb --fsys-tarfile "$archive" | tar -x -C "$root" --keep-directory-symlink
    done
    find "$root" -name '*.so*' -lname '/*' | while read -r link; do
        ln -sfr "$root$(readlink "$link")" "$link"
    done
    rm -rf "$archives"
    echo "$*" >"$root/.contents"
}

# configure FOLDER CMAKE_OPTION...
configure() {
    cmake -S . -B "$1" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
}

# build_bandsaw CMAKE_OPTION...: leaves build/bandsaw and its collectors.
build_bandsaw() {
    install_packages "${build_packages[@]}"
    if crosses; then
        unpack_arm64 valgrind download valgrind
        set -- "-DBANDSAW_AARCH64_VALGRIND=$arm64/valgrind" "$@"
    fi
    say "Building build/bandsaw"
    configure build -DBUILD_TESTING=OFF -DBANDSAW_WERROR=OFF "$@"
    cmake --build build >&2
}
