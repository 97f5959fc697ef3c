name: install-acme
machine: practice
steps:
  - start
  - name: prepare the machine
    run: echo prepare >>runs
  - upload: { from: ./install-acme.sh, to: install-acme.sh }
  - run: sh install-acme.sh
    timeout: 10m
  - name: configure Acme
    run: echo configure >>runs
checks:
  - name: Acme answers
    run: acme --version
    contains: "2.0"
  - name: each step ran once
    run: paste -s -d ' ' runs
    equals: prepare install configure
finally:
  - stop
