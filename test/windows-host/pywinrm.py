"""Debian's pywinrm as a client: it proves the stand-in, and is the peer in the benchmark. One JSON order a line."""
import base64
import json
import sys

import winrm

port, user, password = sys.argv[1:]
session = winrm.Session(f'http://127.0.0.1:{port}/wsman', auth=(user, password), transport='ntlm', message_encryption='always',
                        operation_timeout_sec=1, read_timeout_sec=30)
# The most that fits a command line as base64.
CHUNK_BYTES = 6000


def report(result):
    return {'stdout': result.std_out.decode(), 'exitCode': result.status_code}


def upload(source, target):
    """The quickest way with one command a chunk: a kept shell, and echo, which starts no PowerShell."""
    protocol = session.protocol
    shell = protocol.open_shell()
    with open(source, 'rb') as file:
        while chunk := file.read(CHUNK_BYTES):
            command = protocol.run_command(shell, f'echo {base64.b64encode(chunk).decode()} >> {target}')
            assert protocol.get_command_output(shell, command)[2] == 0
            protocol.cleanup_command(shell, command)
    protocol.close_shell(shell)


ORDERS = {'run': lambda script: report(session.run_ps(script)), 'cmd': lambda line: report(session.run_cmd(line)), 'upload': upload}
for line in sys.stdin:
    name, arguments = json.loads(line)
    print(json.dumps(ORDERS[name](*arguments)), flush=True)
