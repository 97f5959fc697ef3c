#!/usr/bin/env bash
# Usage: build-boot.sh WORK KERNEL_PACKAGE. Puts the stock kernel and an initramfs of a few drivers into WORK/boot.
# The kernel is unpacked, not installed: that would cost a minute, and bring 400 MB of modules.
set -Eeuo pipefail
work=$1 package=$2
drivers=(ahci sd_mod crc32c_generic ext4 e1000 evdev button ohci_pci usbhid hid_generic)
mkdir -p "$work"/{boot,kernel,initramfs/{bin,dev,root,modules}}
cd "$work/kernel"

options=(-o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null -o "Dir::Cache=$PWD"
  -o "Dir::State::Lists=$work/lists" -o Dir::State::Status=/dev/null)
mapfile -t parts < <(apt-cache "${options[@]}" depends --recurse --important "$package" |
  grep -E '^linux-(image|binary|modules)-[0-9]')
apt-get "${options[@]}" download busybox-static "${parts[@]}"
for archive in *.deb; do dpkg-deb -x "$archive" tree; done

[[ -d tree/lib/modules ]] || ln -s usr/lib tree/lib
version=$(ls tree/lib/modules)
cp "$(find tree -type f -name 'vmlinuz*' -print -quit)" "$work/boot/vmlinuz"
cp "$(find tree -type f -path '*/bin/busybox' -print -quit)" "$work/initramfs/bin/"
depmod -b tree "$version"

# Numbered in the order in which they must load. A driver that is built in has no line.
number=100
modprobe -d tree -S "$version" -C /dev/null --show-depends -a -q "${drivers[@]}" >needed || true
for module in $(awk '$1 == "insmod" && !seen[$2]++ { sub(/.*\/tree\//, "tree/", $2); print $2 }' needed); do
  name=$(basename "$module")
  number=$((number + 1))
  zstdcat -f "$module" >"$work/initramfs/modules/$number-${name%.ko*}.ko"
done

cd "$work/initramfs"
cat >init <<'INIT'
#!/bin/busybox sh
/bin/busybox mount -t devtmpfs dev /dev
for module in /modules/*; do /bin/busybox insmod "$module" 2>/dev/null; done
until [ -b /dev/sda2 ]; do /bin/busybox sleep 0.02; done
/bin/busybox mount -t ext4 -o noatime /dev/sda2 /root
/bin/busybox mount --move /dev /root/dev
exec /bin/busybox switch_root /root /usr/sbin/init
INIT
chmod 755 init
find . | cpio --quiet -o -H newc -R 0:0 >"$work/boot/initrd"
