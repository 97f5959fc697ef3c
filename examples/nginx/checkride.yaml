machines:
  debian:
    # Any Debian 12 disk with SSH and sudo, and no nginx yet.
    qemu: { disk: ./debian.qcow2, memory: 512, forwards: [{ host: 8080, guest: 80 }] }
    ssh: { user: debian, key: ./id_ed25519 }
