# shellcheck shell=bash disable=SC2154  # common.sh sets $root.
# Fresh Debian systems in a folder, for the scripts that try poolchaos on other machines than this one. They need
# root. Sourcing this makes the folder $work, which is kept if the script fails.

((EUID == 0)) || fail "run this as root"
install_packages debootstrap git
work=$(mktemp -d /var/tmp/poolchaos-roots.XXXXXX)
trap '(($? == 0)) && rm -rf --one-file-system "$work" || say "the systems are kept in $work"' EXIT

# make_root RELEASE FOLDER. It has a user "user" who may sudo, with a clone of the last commit in ~/poolchaos, and
# trusts the certificates that this machine was given.
make_root() {
  quietly debootstrap --variant=minbase --include=sudo,git,ca-certificates "$1" "$2"
  cp -r /usr/local/share/ca-certificates "$2/usr/local/share"
  cp /etc/hosts /etc/resolv.conf "$2/etc"
  chroot "$2" sh -ec 'update-ca-certificates >/dev/null; useradd -m -u 1500 user
    echo "user ALL=NOPASSWD: ALL" >/etc/sudoers.d/user'
  git clone -q --no-local "$root" "$2/home/user/poolchaos"
  chroot "$2" chown -R user: /home/user
}

# as_user FOLDER SCRIPT [ARGUMENTS], in the clone. User namespaces are refused in a chroot, so this pivots. Whatever
# it starts ends with it.
as_user() {
  # shellcheck disable=SC2016  # The inner shell expands them.
  timeout 2h unshare --mount --pid --kill-child sh -ec 'mount --bind "$0" "$0"; cd "$0"
    mount -t proc proc proc; mount --rbind /dev dev; mount --rbind /sys sys
    pivot_root . mnt; umount -l /mnt; cd /home/user/poolchaos
    env -i HOME=/home/user LANG=C.UTF-8 PATH=/usr/local/bin:/usr/bin:/bin PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
      NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt \
      setpriv --reuid=user --regid=user --init-groups bash -euo pipefail -c "$@"' "$1" "$2" bash "${@:3}"
}
