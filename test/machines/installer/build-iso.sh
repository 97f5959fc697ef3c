#!/usr/bin/env bash
# Usage: build-iso.sh OUT. Builds OUT/installer.iso, which installs a small system (the stock kernel, busybox and
# dropbear) on the first disk, and OUT/id_ed25519, a key for its answer disc.
set -Eeuo pipefail
here=$(cd "$(dirname "$0")" && pwd)
out=$1
work=$out/work
export PATH=$PATH:/usr/sbin:/sbin LC_ALL=C.UTF-8
umask 022
mkdir -p "$work"/{lists/partial,disc,initramfs/{bin,dev,proc,root,modules}}
mkdir -p "$work"/system/{bin,boot,dev,etc/dropbear,mnt,proc,root/.ssh,sys,tmp}
cd "$work"

kernel=linux-image-amd64
if grep -q -i ubuntu /etc/os-release; then kernel=linux-image-virtual; fi
options=(-o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o Dir::State::Status=/dev/null -o Acquire::Languages=none)
apt-get "${options[@]}" update || true
mapfile -t parts < <(apt-cache "${options[@]}" depends --recurse --important "$kernel" |
  grep -E '^linux-(image|binary|modules)-[0-9]')
apt-get "${options[@]}" download busybox-static "${parts[@]}"
for archive in *.deb; do dpkg-deb -x "$archive" tree; done
[[ -d tree/lib/modules ]] || ln -s usr/lib tree/lib
version=$(ls tree/lib/modules)
depmod -b tree "$version"

# Numbered in the order in which they must load. A driver that is built in has no line.
copy_drivers() {
  local target=$1 number=100 module name
  shift
  mkdir -p "$target"
  for module in $(modprobe -d tree -S "$version" -C /dev/null --show-depends -a -q "$@" |
    awk '$1 == "insmod" && !seen[$2]++ { sub(/.*\/tree\//, "tree/", $2); print $2 }'); do
    name=$(basename "$module")
    number=$((number + 1))
    zstdcat -f "$module" >"$target/$number-${name%.ko*}.ko"
  done
}
copy_drivers initramfs/modules ahci sd_mod sr_mod isofs crc32c_generic ext4
copy_drivers system/modules/boot e1000 evdev button
copy_drivers system/modules/sharing virtio_pci 9pnet_virtio 9p

busybox=$(find tree -type f -path '*/bin/busybox' -print -quit)
cp "$busybox" initramfs/bin/
cp "$busybox" system/bin/
for applet in $("$busybox" --list | grep -v -x busybox); do ln -s busybox "system/bin/$applet"; done
for program in dropbear dropbearkey extlinux; do
  cp "$(command -v $program)" system/bin/
  ldd "$(command -v $program)" | grep -o '/[^ ]*' | xargs cp -L --parents -t system
done
install -m 755 "$here/init" initramfs/init
install -m 755 "$here/rc" system/etc/rc
install -D -m 755 /dev/stdin system/etc/acpi/PWRF/00000080 <<<$'#!/bin/sh\npoweroff'
printf '%s\n' ::sysinit:/etc/rc '::respawn:/bin/dropbear -F -s' '::respawn:/bin/acpid -f -l /dev/null' \
  '::shutdown:/bin/umount -a -r' >system/etc/inittab
echo root:x:0:0::/root:/bin/sh >system/etc/passwd
echo root:x:0: >system/etc/group

cp "$(find tree -type f -name 'vmlinuz*' -print -quit)" disc/vmlinuz
(cd initramfs && find . | cpio --quiet -o -H newc -R 0:0) >disc/initrd
tar -c -f disc/system.tar --owner=0 --group=0 -C system .
# Each kernel option skips work that this guest has no use for, and that is slow under emulation.
boot='initrd=initrd quiet console=ttyS0 mitigations=off no_timer_check nokaslr cryptomgr.notests apparmor=0 audit=0'
echo "DEFAULT vmlinuz $boot" >disc/extlinux.conf
echo "DEFAULT vmlinuz $boot install=yes" >disc/isolinux.cfg
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc/
xorrisofs -quiet -r -V INSTALLER -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table \
  -o "$out/installer.iso" disc
ssh-keygen -q -t ed25519 -N '' -C installer -f "$out/id_ed25519"
cd "$out"
rm -rf "$work"
