machines:
  staging:
    ssh: { host: staging.example, user: deploy, key: ./id_ed25519 }
