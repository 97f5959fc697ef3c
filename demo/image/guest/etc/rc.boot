#!/bin/busybox sh
# Once /proc is there, busybox runs its own applets: under software emulation every program start counts.
/bin/busybox mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t tmpfs -o mode=755 run /run
mkdir -p /dev/pts /dev/shm /run/sshd
chmod 1777 /dev/shm
mount -t devpts -o gid=5,mode=620 pts /dev/pts
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
rm -f /tmp/.X0-lock
hostname -F /etc/hostname
# QEMU's and VirtualBox's NAT both hand out this address, so there is no need to wait for DHCP.
ip link set lo up
ip link set eth0 up
ip addr add 10.0.2.15/24 dev eth0
ip route add default via 10.0.2.2
if [ -e /dev/vboxguest ]; then
  chmod 666 /dev/vboxuser
  /usr/sbin/VBoxService --disable-timesync --disable-automount
fi
echo "$(hostname) has booted" >/dev/ttyS0
