# shellcheck shell=bash
# What the scripts share: installing and building. Messages go to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${POOLCHAOS_BUILD:-$root/build}
# poolchaos calls it for whatever a run turns out to need.
export POOLCHAOS_INSTALLER=${POOLCHAOS_INSTALLER-$root/scripts/install}

# shellcheck disable=SC2034  # Each script uses the lists that it needs.
{
  build_tools=(g++ cmake ninja-build pkg-config)
  libraries=(libboost-program-options-dev libevent-dev libfmt-dev libldns-dev libnftables-dev libnl-3-dev
    libnl-nf-3-dev libnl-route-3-dev libpcap-dev libpugixml-dev nlohmann-json3-dev libarchive-dev libkmod-dev libpq-dev
    libre2-dev libssl-dev libsimdjson-dev libyaml-cpp-dev)
  test_packages=(libxml2-utils libgtest-dev libgmock-dev python3-jsonschema python3-pip tshark xz-utils dpkg-dev file
    iproute2 iptables ccache git gpg gpg-agent gpgv)
  lint_packages=(clang-format-19 clang-tidy-22 git rubocop shellcheck)
  bench_packages=(curl jq procps time)
}

say() { echo "poolchaos: $*" >&2; }

fail() {
  say "$@"
  exit 2
}

# Runs a step, and shows its output only if it fails. A program gets an hour; a function sets its own limits.
quietly() {
  local output limit=(timeout 3600)
  [[ $(type -t "$1") != function ]] || limit=()
  if ! output=$("${limit[@]}" "$@" 2>&1); then
    echo "$output" >&2
    fail "failed: ${*//*$'\n'*/...}"
  fi
}

# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/tools.sh
source "$root/scripts/lib/tools.sh"
use_cached_tools

# All that the build and the reference pool on MariaDB need, on either clock, and any further packages that are named.
install_core() {
  install_packages "${build_tools[@]}" "${libraries[@]}" tzdata "$@"
  # Whichever client library the machine has will do, and the other's headers would displace it.
  pkg-config --exists mysqlclient || pkg-config --exists libmariadb ||
    install_first_of libmysqlclient-dev default-libmysqlclient-dev ||
    fail "install the headers of MariaDB's or Oracle's client library"
  install_qemu
  install_mariadb
}

install_toolchains() {
  install_java
  install_python
  install_node
  install_go
}

# The pytest plugin and what the examples need, in $build/python-examples.
install_python_examples() {
  local folder=$build/python-examples wanted
  wanted=$({ python3 --version && cat "$root"/examples/requirements.txt "$root"/clients/pytest/*.{py,toml}; } | cksum)
  [[ $(cat "$folder/.made-from" 2>/dev/null) != "$wanted" ]] || return 0
  say "installing the pytest plugin with pip"
  rm -rf "$folder"
  quietly python3 -m pip install --no-input --target "$folder" "$root/clients/pytest" -r "$root/examples/requirements.txt"
  echo "$wanted" >"$folder/.made-from"
}

# The system's packages that the tests need, and any further ones that are named.
install_test_packages() {
  install_core "${test_packages[@]}" "$@"
  install_curl
  has psql || install_packages postgresql-client
  has mariadb || install_first_of mariadb-client-core mariadb-client-core-10.6 ||
    cache_tool mariadb-client unpacked 'mariadb-client-core mariadb-client-core-10.6' usr/bin/mariadb
  has chromium || install_first_of chromium || say "there is no chromium on PATH, so the report's tests will fail"
  install_java
  install_node
  install_mysqlclient
  install_ruby
}

# Brings the build up to date. Arguments such as -DNAME=VALUE are CMake settings that must hold; the rest are targets.
build_project() {
  local argument settings=() targets=() configured=true
  mkdir -p "$build"
  for argument in "$@"; do
    if [[ $argument == -D* ]]; then
      settings+=("$argument")
      argument=${argument#-D}
      grep -qsx "${argument%%=*}:[A-Z]*=${argument#*=}" "$build/CMakeCache.txt" || configured=false
    else
      targets+=("$argument")
    fi
  done
  (
    flock -w 3600 9
    [[ -f $build/CMakeCache.txt ]] || settings+=(-G Ninja)
    # Another branch, or a build folder that was removed, then costs little.
    if has ccache && mkdir -p "$cache" 2>/dev/null && [[ -w $cache ]]; then
      export CMAKE_CXX_COMPILER_LAUNCHER="ccache" CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_MAXSIZE=${CCACHE_MAXSIZE:-1G}
    fi
    if [[ ! -f $build/compile_commands.json ]] || ! $configured; then
      quietly cmake -S "$root" -B "$build" "${settings[@]}"
    fi
    [[ -x $build/poolchaos ]] || say "building in $build; this takes a few minutes, once"
    ((${#targets[@]} == 0)) || quietly cmake --build "$build" --parallel "$(nproc)" --target "${targets[@]}"
  ) 9>"$build/lock"
}

# build_with_sanitizer address|thread [TARGET...]
# Moves $build to that sanitizer's own folder, and builds there with clang, which also has libFuzzer.
build_with_sanitizer() {
  local sanitizers
  case $1 in
    address) sanitizers=address,undefined,fuzzer-no-link ;;
    thread) sanitizers=thread ;;
    *) say "name a sanitizer: address or thread" && exit 2 ;;
  esac
  build=$build/$1
  install_test_packages clang-19 libclang-rt-19-dev llvm-19
  CXX=clang++-19 build_project -DBUILD_TESTING=ON "-DPOOLCHAOS_SANITIZE=$sanitizers" "${@:2}"
}
