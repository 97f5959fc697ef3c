# Two guests that exist only while a job needs them. Both are linked clones of one disk, on a network of their own.
# Any Linux disk with SSH, sudo and busybox will do. For the practice VM's, run `checkride demo` once, and then:
#   ln -s ~/.cache/checkride/practice-vm-*/{guest.qcow2,id_ed25519} .
machines:
  server:
    qemu: { disk: ./guest.qcow2, memory: 256, network: isolated, networks: [lab] }
    ssh: { user: vagrant, key: ./id_ed25519 }
    ephemeral: true
  client:
    qemu: { disk: ./guest.qcow2, memory: 256, network: isolated, networks: [lab] }
    ssh: { user: vagrant, key: ./id_ed25519 }
    ephemeral: true
