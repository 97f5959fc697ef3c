#!/usr/bin/env bash
# Usage: build-kernel.sh OUT. Compiles the distribution's linux-source into OUT/vmlinuz, with kernel.options alone.
# Under VirtualBox's interpreter a stock kernel does not reach SSH in ten minutes.
set -Eeuo pipefail
here=$(cd "$(dirname "$0")" && pwd)
out=$1
mkdir "$out/source"
cd "$out/source"

mkdir -p lists/partial
apt=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o Acquire::Languages=none)
# Lists of our own, because the host's may be stale. One dead third-party source need not stop the build.
apt-get "${apt[@]}" update || true
package=$(apt-cache "${apt[@]}" depends linux-source | grep -o 'linux-source-[0-9][0-9.]*' | sed -n 1p)
apt-get "${apt[@]}" download "$package"
dpkg-deb -x "$package"_*.deb package
# Most of the tree's bytes are sources that this kernel never compiles. Their Kconfig files must stay.
unused=(Documentation/devicetree arch/{arm,arm64,mips,powerpc}/boot tools/{perf,testing} drivers/gpu/drm/amd/include)
for folder in drivers/{gpu/drm,media,staging,net/wireless,infiniband,iio} sound; do unused+=("$folder/*.[ch]"); done
XZ_OPT=-T0 tar -x -f "$(find package -type f -name 'linux-source-*.tar.*')" --strip-components=1 \
  "${unused[@]/#/--exclude=$package/}"

make -s tinyconfig
# shellcheck disable=SC2046 # one word an option
scripts/config --disable KERNEL_XZ --disable CC_OPTIMIZE_FOR_SIZE --disable SLOB --disable SLUB_TINY --disable HZ_250 \
  $(printf -- '--enable %s ' $(<"$here/kernel.options"))
make -s olddefconfig
make -s -j "$(nproc)" KCFLAGS='-pipe -w' bzImage
cp arch/x86/boot/bzImage "$out/vmlinuz"
cd "$out"
rm -rf source
