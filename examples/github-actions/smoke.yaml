name: smoke
machine: staging
vars: { package: ./builds/acme_*.deb }
deadline: 40m
on_blocked: fail # Nobody is there to answer.
steps:
  - upload: { from: "{{vars.package}}", to: acme.deb }
  - run: apt-get install -y --reinstall ./acme.deb
    elevated: true
    env: { DEBIAN_FRONTEND: noninteractive }
checks:
  - { name: its self-test passes, run: acme self-test }
