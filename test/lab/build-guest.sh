#!/usr/bin/env bash
# Usage: build-guest.sh OUT TREE KERNEL_FOLDER, as root. Builds OUT/guest.vdi and OUT/id_ed25519.
set -Eeuo pipefail
image=$(cd "$(dirname "$0")/../../demo/image" && pwd)
out=$1 tree=$2 kernel=$3
umask 022

cp -a "$tree" "$out/root"
ssh-keygen -q -t ed25519 -N '' -C lab -f "$out/id_ed25519"
bash "$image/furnish.sh" "$out/root" lab "$(<"$out/id_ed25519.pub")"
bash "$image/pack-disk.sh" "$out/root" "$kernel" "$out/disk.raw"
qemu-img convert -f raw -O vdi "$out/disk.raw" "$out/guest.vdi"
rm -rf "$out/root" "$out/disk.raw"
