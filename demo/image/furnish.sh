#!/usr/bin/env bash
# Usage: furnish.sh ROOT HOSTNAME PUBLIC_KEY. Turns a tree with `packages` installed into a guest that busybox boots.
set -Eeuo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$1 name=$2 key=$3

tar -c -C "$here/guest" --owner=0 --group=0 --mode=u+w,go=rX . | tar -x -p --no-overwrite-dir -C "$root"
chmod 755 "$root"/{etc/rc.boot,etc/acpi/PWRF/00000080,usr/bin/desktop}
chmod 440 "$root/etc/sudoers.d/vagrant"
for applet in init reboot poweroff halt; do ln -sf ../../bin/busybox "$root/usr/sbin/$applet"; done
rm -rf "$root"/etc/{hostname,resolv.conf} "$root"/var/lib/apt/lists/* "$root"/usr/share/{doc,locale,man}/*
echo "$name" >"$root/etc/hostname"
echo "127.0.0.1 localhost $name" >"$root/etc/hosts"
echo 'nameserver 10.0.2.3' >"$root/etc/resolv.conf"
: >"$root/etc/motd"

# Newer servers lock out an address whose connections keep dropping, and every connection comes from the NAT's.
if grep -q -a -i persourcepenalties "$root/usr/sbin/sshd"; then
  echo 'PerSourcePenalties no' >>"$root/etc/ssh/sshd_config.d/guest.conf"
fi
# The cheapest password hash and host key: the defaults take long to check under emulation.
echo 'HostKey /etc/ssh/ssh_host_ed25519_key' >>"$root/etc/ssh/sshd_config.d/guest.conf"
chroot "$root" useradd -m -s /bin/bash -p "$(openssl passwd -1 vagrant)" vagrant
install -d -m 700 "$root/home/vagrant/.ssh"
install -m 600 /dev/stdin "$root/home/vagrant/.ssh/authorized_keys" <<<"$key"
chroot "$root" chown -R vagrant: /home/vagrant
