# shellcheck shell=bash
# What the scripts share: installing packages and building. Messages go to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${POOLCHAOS_BUILD:-$root/build}

# shellcheck disable=SC2034  # Each script uses the lists that it needs.
{
  run_packages=(g++ cmake ninja-build pkg-config mariadb-server-core default-libmysqlclient-dev
    libboost-program-options-dev libevent-dev libfmt-dev libldns-dev libnftables-dev libnl-3-dev libnl-nf-3-dev
    libnl-route-3-dev libpcap-dev libpugixml-dev nlohmann-json3-dev libarchive-dev libkmod-dev libpq-dev libssl-dev libsimdjson-dev
    libyaml-cpp-dev qemu-system-x86)
  test_packages=(postgresql chromium libxml2-utils libgtest-dev libgmock-dev python3-jsonschema tshark xz-utils
    dpkg-dev file iproute2 iptables mariadb-client pgbouncer)
  lint_packages=(clang-format-19 clang-tidy-19 git shellcheck)
  bench_packages=(curl jq procps time)
}

say() { echo "poolchaos: $*" >&2; }

# Installs those of the named Debian packages that are missing, and says so first.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian or Ubuntu; it needs its own counterparts of: $*"
    return
  fi
  local package installed missing=() as_root=()
  installed=$(dpkg-query -W -f='${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ $'\n'$installed == *$'\n'"$package installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  say "installing missing packages with: ${as_root[*]} apt-get install ${missing[*]}"
  if ! { "${as_root[@]}" timeout 600 apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive timeout 1800 \
      apt-get install -y -qq --no-install-recommends "${missing[@]}"; } >&2; then
    say "could not install them; run that command as root, then try again"
    exit 2
  fi
}

# Makes sure that Oracle's MySQL is in the cache, at $mysql_prefix. Returns 1 if it is not and micromamba is missing.
install_mysql() {
  mysql_prefix=${POOLCHAOS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/poolchaos}/mysql-8.4
  [[ ! -x $mysql_prefix/bin/mysqld ]] || return 0
  command -v micromamba >/dev/null || return 1
  say "installing Oracle's MySQL 8.4 from conda-forge into $mysql_prefix"
  mkdir -p "$build"
  quietly micromamba create -y -p "$mysql_prefix" --override-channels -c conda-forge mysql-server=8.4 mysql-devel=8.4
}

install_java() {
  command -v javac >/dev/null || install_packages default-jdk-headless
  command -v mvn >/dev/null || install_packages maven
}

# Installs those tools for building the drivers of real pools that the machine has in no other way.
install_toolchains() {
  install_java
  local packages=(python3-pip)
  command -v npm >/dev/null || packages+=(nodejs npm)
  install_packages "${packages[@]}"
  PATH=$PATH:/usr/local/go/bin command -v "${POOLCHAOS_GO:-go}" >/dev/null ||
    say "go-sql needs Go 1.25 or later, which is newer than Debian 12's; its tests are skipped (in CI they fail)"
}

# Runs a build step, and shows its output only if it fails.
quietly() {
  local output
  if ! output=$(timeout 3600 "$@" 2>&1); then
    echo "$output" >&2
    say "failed: $*"
    exit 2
  fi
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
  install_packages "${run_packages[@]}" "${test_packages[@]}" clang-19 libclang-rt-19-dev llvm-19
  CXX=clang++-19 build_project -DBUILD_TESTING=ON "-DPOOLCHAOS_SANITIZE=$sanitizers" "${@:2}"
}
