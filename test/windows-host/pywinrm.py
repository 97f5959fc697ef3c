"""Debian's pywinrm as a client: it proves the stand-in, and is the peer in the benchmark. One JSON order a line."""
import base64
import json
import sys

import winrm

port, user, password = sys.argv[1:]
session = winrm.Session(f'http://127.0.0.1:{port}/wsman', auth=(user, password), transport='ntlm', message_encryption='always',
                        operation_timeout_sec=1, read_timeout_sec=30)
# The most that fits a command line, once it is base64 inside a script that is itself base64 of UTF-16.
CHUNK_BYTES = 2100


def run(script):
    result = session.run_ps(script)
    return {'stdout': result.std_out.decode(), 'exitCode': result.status_code}


def upload(source, target):
    with open(source, 'rb') as file:
        while chunk := file.read(CHUNK_BYTES):
            data = base64.b64encode(chunk).decode()
            result = run(f"$b=[Convert]::FromBase64String('{data}');$f=[IO.File]::Open('{target}',6);$f.Write($b,0,$b.Length);$f.Close()")
            assert result['exitCode'] == 0


for line in sys.stdin:
    name, arguments = json.loads(line)
    print(json.dumps({'run': run, 'upload': upload}[name](*arguments)), flush=True)
