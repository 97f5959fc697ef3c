#!/usr/bin/env bash
# Usage: pack-disk.sh ROOT BOOT DISK [KERNEL_OPTION...]. Writes a raw disk that boots BOOT/vmlinuz into ROOT.
set -Eeuo pipefail
root=$1 boot=$2 disk=$3
shift 3

truncate -s 4G "$disk"
printf 'start=2048,size=131072,type=e,bootable\nstart=133120,type=83\n' | sfdisk -q "$disk"
mkfs.fat -F 16 -s 8 --offset 2048 "$disk" 65536
# vga=0x317 is 1024x768 at 16 bits, a mode that both hypervisors offer and X can draw on.
echo "DEFAULT vmlinuz root=/dev/sda2 rw rootwait quiet vga=0x317 mitigations=off no_timer_check" \
  "console=ttyS0 console=tty0 $*" | mcopy -i "$disk@@1M" - ::syslinux.cfg
mcopy -i "$disk@@1M" "$boot"/* ::
syslinux --offset 1048576 "$disk"
dd if=/usr/lib/syslinux/mbr/mbr.bin of="$disk" conv=notrunc status=none
mke2fs -q -t ext4 -d "$root" -E offset=$((133120 * 512)),lazy_itable_init=0,root_owner=0:0 "$disk" 4000M
