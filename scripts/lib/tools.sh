# shellcheck shell=bash disable=SC2154  # common.sh and packages.sh set $root and $apt_options.
# How each program that a run may need is installed, for common.sh. A recipe does nothing if the machine has one
# that will do. What is kept in the cache has its programs in tools/NAME/bin, which appears last.

cache=${POOLCHAOS_CACHE:-${XDG_CACHE_HOME:-${HOME:-}/.cache}/poolchaos}
mysql_prefix=$cache/mysql-8.4

use_cached_tools() {
  local folder
  for folder in "$cache"/tools/*/bin; do
    [[ ! -d $folder || :$PATH: == *":$folder:"* ]] || PATH=$folder:$PATH
  done
}

# bash also finds a file that cannot be run.
has() { [[ -x $(PATH=$PATH:/usr/sbin:/usr/libexec command -v "$1") ]]; }

# cache_tool NAME FUNCTION [ARGUMENT...]. The function fills the folder $tool, and puts programs into $tool/staged.
cache_tool() {
  mkdir -p "$cache/tools"
  local tool
  tool=$(realpath "$cache/tools")/$1
  (
    flock -w 3600 9
    [[ ! -d $tool/bin ]] || exit 0
    rm -rf "$tool"
    mkdir -p "$tool/staged"
    "${@:2}"
    mv "$tool/staged" "$tool/bin"
  ) 9>"$tool.lock"
  use_cached_tools
}

# unpacked 'PACKAGE...' PATTERN [OPTION]
unpacked() {
  local packages
  read -ra packages <<<"$1"
  unpack_package "$tool" "${packages[@]}"
  launchers "$@"
}

# Takes the arguments of unpacked. Gives each program that the pattern matches a script that starts it on the libraries
# beside it, with that option last.
launchers() {
  local program libraries
  ln -s usr/share "$tool/share"
  libraries=$(uname -m)-linux-gnu
  for program in "$tool"/$2; do
    [[ -x $program ]] || fail "$1 holds no $2"
    cat >"$tool/staged/${program##*/}" <<END
#!/bin/sh
root=\${0%/bin/*}
export LD_LIBRARY_PATH="\$root/usr/lib/$libraries:\$root/lib/$libraries\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}"
exec "\$root${program#"$tool"}" "\$@" ${3:-}
END
    chmod +x "$tool/staged/${program##*/}"
  done
}

# from_conda_forge PREFIX NAME. Installs just the files that pins/ lists under that name; micromamba checks their hashes.
from_conda_forge() {
  local pins
  pins=$root/pins/conda-$(uname -m)/$2.txt
  [[ -f $pins ]] || fail "no hashes vouch for conda-forge's $2 on $(uname -m); install it yourself, or take them with scripts/pin-downloads"
  say "installing $2 from conda-forge into $1"
  quietly timeout 1800 micromamba create -y -p "$1" --override-channels -c conda-forge --no-deps --file "$pins"
}

# conda_programs NAME PROGRAM...
conda_programs() {
  local program
  from_conda_forge "$tool/prefix" "$1"
  for program in "${@:2}"; do ln -s "../prefix/bin/$program" "$tool/staged"; done
}

# This package has no service. Beside another MySQL server it would clash, or change that server's my.cnf.
install_mariadb() {
  local packages=(mariadb-server-core mariadb-server-core-10.6)
  [[ -z ${POOLCHAOS_MARIADBD:-} ]] && ! has mariadbd || return 0
  if ! has mysqld && { ((EUID == 0)) || has sudo; } && install_first_of "${packages[@]}"; then return; fi
  # shellcheck disable=SC2016  # The program's script expands it.
  cache_tool mariadb unpacked "${packages[*]}" usr/sbin/mariadbd '--basedir="$root/usr"'
}

# Installed, its package would make a cluster and start it at every boot.
install_postgresql() {
  [[ -n ${POOLCHAOS_POSTGRES:-} ]] || has postgres || compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null ||
    cache_tool postgresql unpacked postgresql- 'usr/lib/postgresql/*/bin/*'
}

# Under a name of its own, so that it is used only where a service asks for that version.
conda_postgresql() {
  from_conda_forge "$tool/prefix" "postgresql$1"
  ln -s ../prefix/bin/postgres "$tool/staged/postgres$1"
}

install_postgresql_of_version() {
  has "postgres$1" || has micromamba || fail "fetching PostgreSQL $1 needs micromamba"
  cache_tool "postgresql$1" conda_postgresql "$1"
}

# The server's own package has only its service, and a link to this program.
unpacked_redis() {
  unpack_package "$tool" redis-tools
  ln -s redis-check-rdb "$tool/usr/bin/redis-server"
  launchers redis-tools 'usr/bin/redis-*'
}

install_redis() { [[ -n ${POOLCHAOS_REDIS:-} ]] || has redis-server || cache_tool redis unpacked_redis; }

install_pgbouncer() { has pgbouncer || cache_tool pgbouncer unpacked pgbouncer usr/sbin/pgbouncer; }

install_skopeo() { has skopeo || cache_tool skopeo unpacked skopeo usr/bin/skopeo; }
install_umoci() { has umoci || cache_tool umoci unpacked umoci usr/bin/umoci; }
install_haproxy() { has haproxy || cache_tool haproxy unpacked haproxy usr/sbin/haproxy; }

patroni_from_pip() {
  say "installing Patroni into $tool"
  quietly python3 -m pip install --no-input --target "$tool/site" --require-hashes --requirement "$root/pins/patroni.txt"
  cat >"$tool/staged/patroni" <<'END'
#!/bin/sh
root=${0%/bin/*}
for folder in /usr/lib/postgresql/*/bin "$root/../postgresql/bin"; do PATH=$folder:$PATH; done
PYTHONPATH=$root/site exec python3 -m patroni "$@"
END
  chmod +x "$tool/staged/patroni"
}

py_spy_from_pip() {
  say "installing py-spy into $tool"
  quietly python3 -m pip install --no-input --target "$tool/site" --require-hashes --requirement "$root/pins/py-spy.txt"
  ln -s ../site/bin/py-spy "$tool/staged"
}

install_py-spy() {
  has py-spy || install_python
  has py-spy || cache_tool py-spy py_spy_from_pip
}

install_patroni() {
  install_postgresql
  install_python
  has etcd || cache_tool etcd unpacked etcd-server usr/bin/etcd
  has patroni || cache_tool patroni patroni_from_pip
}

install_mysql() {
  [[ ! -x $mysql_prefix/bin/mysqld ]] || return 0
  has micromamba || fail "Oracle's MySQL needs micromamba; install that, or name a server in POOLCHAOS_MYSQLD"
  from_conda_forge "$mysql_prefix" mysql
}

install_qemu() {
  case $(uname -m) in
    x86_64) [[ -n ${POOLCHAOS_QEMU:-} ]] || has qemu-system-x86_64 || install_packages qemu-system-x86 ;;
    aarch64) [[ -n ${POOLCHAOS_QEMU:-} ]] || has qemu-system-aarch64 || install_packages qemu-system-arm ;;
  esac
}

install_curl() { has curl || install_packages curl ca-certificates; }

install_gpgv() { has gpgv || install_packages gpgv; }

has_jdk() {
  local javac
  for javac in "${JAVA_HOME:-}/bin/javac" javac /usr/lib/jvm/*/bin/javac; do
    [[ $(timeout 60 "$javac" -version 2>&1) =~ javac\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 17)) && return
  done
  return 1
}

# Ubuntu 22.04's default is Java 11.
install_java() {
  has_jdk || install_first_of openjdk-17-jdk-headless default-jdk-headless || fail "install a JDK of version 17 or later"
  [[ -n ${POOLCHAOS_MVN:-} ]] || has mvn || install_packages maven
}

# Under a name of its own, so that it displaces no other on PATH.
conda_java() {
  from_conda_forge "$tool/prefix" "java$1"
  ln -s ../prefix/bin/java "$tool/staged/java$1"
}

install_java_of_version() {
  has "java$1" || has micromamba || fail "fetching Java $1 needs micromamba; install either"
  cache_tool "java$1" conda_java "$1"
}

install_gradle() {
  [[ -z ${POOLCHAOS_GRADLE:-} ]] && ! has gradle || return 0
  has micromamba || fail "the distribution's Gradle is too old for most projects; install one, or micromamba"
  cache_tool gradle conda_programs gradle gradle
}

install_python() {
  timeout 60 python3 -c 'import pip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
    install_packages python3-pip ca-certificates
}

# What pip compiles it with.
install_mysqlclient() {
  install_packages gcc pkg-config python3-dev
  pkg-config --exists mysqlclient || pkg-config --exists libmariadb || install_packages default-libmysqlclient-dev
}

install_ruby() {
  timeout 60 ruby -e '%w[activerecord mysql2 pg].each { |name| gem name }' 2>/dev/null ||
    install_packages ruby ruby-activerecord ruby-mysql2 ruby-pg
}

has_node() { [[ $(timeout 60 node --version 2>&1) =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= 18)) && has npm; }

install_node() {
  ! has_node || return 0
  if has_apt; then
    refresh_system_lists
    if [[ $(LC_ALL=C timeout 60 apt-cache "${apt_options[@]}" policy nodejs) =~ Candidate:\ ([0-9]+) ]] &&
      ((BASH_REMATCH[1] >= 18)); then
      has node || install_packages nodejs ca-certificates
      has npm || install_first_of npm || true
      ! has_node || return 0
    fi
  fi
  has micromamba || fail "the distribution has no Node.js 18 or later with npm; install one, or micromamba"
  cache_tool node conda_programs node node npm npx
}

go_version=$(sed -n 's/^go //p' "$root/drivers/go/go.mod")

has_go() {
  [[ $(cd / && timeout 60 go env GOVERSION 2>&1) =~ ^go([0-9.]+) ]] &&
    printf '%s\n' "$go_version" "${BASH_REMATCH[1]}" | sort -CV
}

# Go publishes its releases as modules, which any older Go can fetch and check.
go_as_a_module() {
  local architecture release
  architecture=$(timeout 60 go env GOHOSTARCH)
  release=golang.org/toolchain@v0.0.1-go$go_version.linux-$architecture
  say "fetching Go $go_version into $tool"
  cd "$tool" || exit 2
  quietly env GOMODCACHE="$tool" GOFLAGS=-modcacherw GOWORK=off timeout 1800 go mod download "$release"
  rm -rf cache
  chmod -R u+x "$release"/{bin,pkg/tool}
  ln -s "../$release"/bin/{go,gofmt} staged
}

install_go() {
  [[ ! -x /usr/local/go/bin/go ]] || PATH=$PATH:/usr/local/go/bin
  ! has_go || return 0
  if has micromamba && [[ -d $root/pins/conda-$(uname -m) ]]; then
    cache_tool go conda_programs go go gofmt
    return
  fi
  has go || install_packages golang-go ca-certificates
  has go || fail "install Go $go_version or later, or micromamba"
  has_go || cache_tool go go_as_a_module
}
