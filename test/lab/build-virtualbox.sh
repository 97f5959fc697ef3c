#!/usr/bin/env bash
# Usage: build-virtualbox.sh OUT, as root. Builds OUT/bin, a VirtualBox that needs no kernel driver, and OUT/guest-root,
# the tree of a guest with its Additions. Debian ships VirtualBox only in its unstable suite, so both come from there.
set -Eeuo pipefail
here=$(cd "$(dirname "$0")" && pwd)
image=$here/../../demo/image
out=$1
export DEBIAN_FRONTEND=noninteractive
umask 022

# Mounts are private to the command, so a folder left by a broken build is safe to delete.
install_in() {
  local root=$1
  shift
  unshare --mount sh -c 'mount -t proc proc "$0/proc" && exec chroot "$0" "$@"' \
    "$root" apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "$@"
  chroot "$root" apt-get clean
}

# The program sees the unstable suite's /usr and /etc, and every other path as its caller does.
launcher() {
  cat >"$out/bin/$1" <<LAUNCHER
#!/bin/sh
PATH=/usr/bin:/usr/sbin exec unshare --mount sh -c \\
  'mount --bind "\$0/etc" /etc && mount --bind "\$0/usr" /usr && exec "\$@"' "\${0%/*}/../host-root" $2 "\$@"
LAUNCHER
  chmod +x "$out/bin/$1"
}

guest=$out/guest-root
unshare --mount debootstrap --variant=minbase --components=main,contrib sid "$guest"
# A mirror's copy of the suite can be older than its validity window. Signatures are still checked.
echo 'Acquire::Check-Valid-Until "false";' >"$guest/etc/apt/apt.conf.d/10mirror"
printf '#!/bin/sh\nexit 101\n' >"$guest/usr/sbin/policy-rc.d"
chmod +x "$guest/usr/sbin/policy-rc.d"
chroot "$guest" apt-get update

host=$out/host-root
cp -a "$guest" "$host"
install_in "$host" virtualbox virtualbox-source virtualbox-qt systemd-standalone-sysusers xvfb
install -m 755 "$here/headless" "$host/usr/lib/virtualbox/VBoxHeadless"
mkdir "$out/bin"
launcher VBoxManage /usr/lib/virtualbox/VBoxManage
launcher vboxwebsrv /usr/lib/virtualbox/vboxwebsrv
launcher vbox-python /usr/bin/python3

# shellcheck disable=SC2046 # one word a package
install_in "$guest" virtualbox-guest-utils $(<"$image/packages")
