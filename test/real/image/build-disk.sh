#!/usr/bin/env bash
# Usage: build-disk.sh OUT PACKAGES. Builds OUT/debian.qcow2 and OUT/id_ed25519 from what fetch-packages.sh fetched.
set -Eeuo pipefail
[[ -n ${FAKEROOTKEY-} ]] || exec fakeroot bash "$0" "$@"
here=$(cd "$(dirname "$0")" && pwd)
out=$1 packages=$2
root=$out/root
export PATH=$PATH:/usr/sbin:/sbin
umask 022

mkdir "$root"
tar -x -p --numeric-owner -f "$packages/root.tar" -C "$root"
rm -rf "$root"/etc/{hostname,resolv.conf,apt/sources.list} "$root"/usr/share/{doc,locale,man}/*
tar -c -C "$here/guest" --owner=0 --group=0 --mode=u+w,go=rX . | tar -x -p --no-overwrite-dir -C "$root"
echo debian >"$root/etc/hostname"
echo '127.0.0.1 localhost debian' >"$root/etc/hosts"
echo 'LANG=C.UTF-8' >"$root/etc/default/locale"
# With an id, no boot counts as the first, at which systemd would enable every unit.
openssl rand -hex 16 >"$root/etc/machine-id"

ssh-keygen -q -t ed25519 -N '' -C real -f "$out/id_ed25519"
install -D -m 644 "$out/id_ed25519.pub" "$root/home/debian/.ssh/authorized_keys"
install -m 440 /dev/stdin "$root/etc/sudoers.d/debian" <<<'debian ALL=(ALL) NOPASSWD: ALL'

units=$root/etc/systemd/system
ln -s ../network.service "$units/multi-user.target.wants/"
ln -s /lib/systemd/system/multi-user.target "$units/default.target"
# What follows only saves time under emulation: units that this guest has no use for, and debconf's early questions.
rm -rf "$root/etc/apt/apt.conf.d/70debconf" "$units"/{getty,timers,sysinit}.target.wants "$units"/*.wants/e2scrub*
cd "$root/lib/systemd"
rm -rf system-generators/systemd-* system/{*.timer,*.path,*.mount,*.automount,*getty*,e2scrub*,initrd*,modprobe*} \
  system/{kmod*,ldconfig*,system-update*,dbus-*,user*.service*,apt-daily*,dpkg-db*,fstrim*}
find system -name 'systemd-*' -prune \
  ! -regex '.*/systemd-\(journald\|reboot\|poweroff\|halt\|tmpfiles-setup\)\(-dev-log\)?\.\(service\|socket\)' -exec rm -r {} +
find system -path '*.wants/*' -xtype l -delete
cd "$out"

bash "$here/../../../demo/image/pack-disk.sh" "$root" "$packages/boot" "$out/disk.raw" \
  initrd=initrd nokaslr norandmaps cryptomgr.notests apparmor=0 audit=0 init_on_alloc=0 ipv6.disable_ipv6=1 vga=normal
qemu-img convert -f raw -O qcow2 "$out/disk.raw" "$out/debian.qcow2"
rm -rf "$root" "$out/disk.raw"
