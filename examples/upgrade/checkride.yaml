machines:
  app:
    ssh: { host: app.example, user: deploy }   # logs in with your SSH agent
secrets:
  LICENCE: { env: ACME_LICENCE }
host_commands:
  build: [make, deb]
