machines:
  windows:
    # For a VirtualBox VM, add `virtualbox: NAME`, and give the forwarded `port` in place of `host`.
    winrm: { host: windows.example, user: Administrator, password: "{{secrets.WINDOWS}}" }
secrets:
  WINDOWS: { env: WINDOWS_PASSWORD }
  LICENCE: { env: ACME_LICENCE }
