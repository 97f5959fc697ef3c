name: install-acme
machine: practice
vars: { key: ACME-2024-0042 }
steps:
  - start
  - name: prepare the machine
    run: echo prepare >>runs
  - upload: { from: ./install-acme.sh, to: install-acme.sh }
  - run: sh install-acme.sh
    timeout: 10m
  - upload: { from: ./acme-setup.tcl, to: acme-setup.tcl }
  - run: sudo desktop wish acme-setup.tcl
    background: true
  - click: Next
    until: { text: Licence agreement }
  - click: I accept the terms
  - click: Next
    until: { text: Product key }
  - type: "{{vars.key}}"
  - click: Next
    until: { text: Choose your options }
  - type: Demo
  - click: Professional
  - click: Install
    until: { text: Setup is complete }
  - screenshot: installed
  - click: Finish
  - name: configure Acme
    run: echo configure >>runs
checks:
  - name: Acme answers
    run: acme --version
    equals: Acme 2.0
  - name: the wizard's choices were kept
    run: paste -s -d ' ' /etc/acme.conf
    equals: project=Demo edition=Professional
  - name: welcome page
    screen: Welcome to Acme
    within: 30s
  - name: each step ran once
    run: paste -s -d ' ' runs
    equals: prepare install configure
finally:
  - stop
