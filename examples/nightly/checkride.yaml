project: acme-nightly # Its schedule then survives a move of this folder.
machines:
  clean:
    # Any Debian disk with SSH and sudo. Each run gets a new clone, which is removed afterwards.
    qemu: { disk: ./debian.qcow2, memory: 2048 }
    ssh: { user: debian, key: ./id_ed25519 }
    ephemeral: true
secrets:
  TEAM_HOOK: { env: TEAM_HOOK }
notify:
  team: { url: "{{secrets.TEAM_HOOK}}", events: [verdict, missed] }
