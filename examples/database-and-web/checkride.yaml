machines:
  db: { vagrant: { name: db }, disposable: true }
  web: { vagrant: { name: web }, disposable: true }
secrets:
  DB_PASSWORD: { env: DB_PASSWORD }
