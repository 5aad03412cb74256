# shellcheck shell=bash
# Debian and Ubuntu packages, for common.sh. Nothing here removes a package or starts a service.

# Set by use_readable_sources, for every apt command.
apt_options=(-o Acquire::Retries=1 -o Acquire::http::Timeout=30)
has_fresh_lists=false

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# apt will do nothing while one of its source files is malformed, or contradicts another. This has it read copies
# of the others, in that folder or a temporary one.
use_readable_sources() {
  ! timeout 60 apt-get indextargets >/dev/null 2>&1 || return 0
  local folder=${1:-$(mktemp -d)} list parts file
  local options=(-o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$folder")
  eval "$(apt-config shell list Dir::Etc::SourceList/f parts Dir::Etc::SourceParts/d)"
  mkdir -p "$folder"
  # Of two that contradict each other, the distribution's own is kept.
  for file in "$list" "${parts%/}"/{debian,ubuntu}.sources "${parts%/}"/*.{list,sources}; do
    [[ -r $file && ! -e $folder/${file##*/} ]] || continue
    cp "$file" "$folder"
    timeout 60 apt-get "${options[@]}" indextargets >/dev/null 2>&1 && continue
    say "apt cannot use $file; going on without it"
    : >"$folder/${file##*/}"
  done
  apt_options+=("${options[@]}" -o APT::Get::List-Cleanup=false)
}

# The arguments are the apt-get command. A source that fails leaves the lists of the others.
update_lists() {
  "$@" "${apt_options[@]}" update -qq >&2 || say "apt could not read every source; going on with the others"
}

refresh_system_lists() {
  ! $has_fresh_lists || return 0
  say "packages are missing, so apt-get is run as root. It removes nothing, and starts no service"
  as_root true || fail "could not become root; run this script once as root, then try again"
  use_readable_sources
  update_lists as_root timeout 600 apt-get
  has_fresh_lists=true
}

# Prints the first of those packages that apt offers.
first_offered() {
  local package
  for package in "$@"; do
    [[ $(LC_ALL=C timeout 60 apt-cache "${apt_options[@]}" policy "?exact-name($package)") == *"Candidate: "[0-9]* ]] || continue
    echo "$package"
    return
  done
  return 1
}

can_add() { timeout 120 apt-get "${apt_options[@]}" install --simulate --no-remove --no-install-recommends "$@"; }

# Runs as root. Packages ask policy-rc.d before they start a service. Should this one outlive a kill, it holds back
# no other installation.
# shellcheck disable=SC2016  # That shell expands them.
without_services='policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
  trap "rm -f $policy" EXIT; trap exit INT TERM HUP
  printf "%s\n" "#!/bin/sh" "[ -z \"\$POOLCHAOS_INSTALLING\" ] || exit 101" >$policy; chmod 755 $policy
fi
POOLCHAOS_INSTALLING=1 SYSTEMD_OFFLINE=1 NEEDRESTART_SUSPEND=1 DEBIAN_FRONTEND=noninteractive "$@"'

# Installs those of the named packages that are missing, and says so first.
install_packages() {
  if ! has_apt; then
    say "this is not Debian or Ubuntu; it needs its own counterparts of: $*"
    return
  fi
  local package installed missing=()
  installed=$(dpkg-query -W -f='${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ $'\n'$installed == *$'\n'"$package installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  refresh_system_lists
  say "installing ${missing[*]}"
  quietly can_add "${missing[@]}"
  quietly as_root sh -c "$without_services" sh timeout 1800 apt-get "${apt_options[@]}" -o DPkg::Lock::Timeout=300 \
    install -y -qq --no-remove --no-install-recommends "${missing[@]}"
}

# Installs the first of those that apt offers. Returns 1, and changes nothing, if there is none or it would displace
# another package.
install_first_of() {
  local package
  has_apt || return 1
  refresh_system_lists
  package=$(first_offered "$@") && can_add "$package" >/dev/null 2>&1 || return 1
  install_packages "$package"
}

# unpack_package FOLDER NAME...
# Unpacks into the folder the first of those that apt offers, with the libraries that the machine lacks for it. It needs
# no root, and nothing of the package runs. A name that ends in "-" stands for that package's numbered version.
unpack_package() (
  local into=$1 work package libraries file
  has_apt || fail "there is no apt to fetch $2 with; install your system's own"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work" || exit 2
  mkdir -p lists/partial "$into"
  apt_options+=(-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o Acquire::Languages=none
    -o APT::Sandbox::User=root)
  use_readable_sources "$work/sources"
  update_lists timeout 600 apt-get
  if [[ $2 == *- ]]; then
    package=$(timeout 60 apt-cache "${apt_options[@]}" depends "${2%-}") &&
      package=$(grep -m 1 -oE "$2[0-9]+$" <<<"$package")
  else
    package=$(first_offered "${@:2}")
  fi || fail "apt does not offer ${2%-}"
  say "unpacking $package into $into"
  mapfile -t libraries < <(timeout 120 apt-get "${apt_options[@]}" install --simulate --no-install-recommends \
    --allow-change-held-packages "$package" | awk '$1 == "Inst" && $2 ~ /^lib/ && $2 !~ /perl/ { print $2 }')
  quietly timeout 1800 apt-get "${apt_options[@]}" download "$package" "${libraries[@]}"
  for file in *.deb; do quietly timeout 600 dpkg-deb --extract "$file" "$into"; done
)
