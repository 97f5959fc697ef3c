"""The remote shell resource, with replies shaped as Windows shapes them."""
import base64
import os
import re
import subprocess
import threading
import uuid
from types import SimpleNamespace
from xml.etree import ElementTree

SHELL = 'http://schemas.microsoft.com/wbem/wsman/1/windows/shell'
NAMES = {
    's': 'http://www.w3.org/2003/05/soap-envelope',
    'a': 'http://schemas.xmlsoap.org/ws/2004/08/addressing',
    'x': 'http://schemas.xmlsoap.org/ws/2004/09/transfer',
    'w': 'http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd',
    'f': 'http://schemas.microsoft.com/wbem/wsman/1/wsmanfault',
    'rsp': SHELL,
}
TIMED_OUT, NO_SUCH_SHELL, TOO_LARGE, TOO_LONG = 2150858793, 2150858843, 2150859048, 2147942606
ENVELOPE_BYTES = 153600
OUTPUT_BYTES = 48 * 1024


class Fault(Exception):
    pass


class Command:
    def __init__(self, guest, shell, line):
        self.guest, self.id = guest, str(uuid.uuid4()).upper()
        self.process = guest.spawn(['sh', '-c', f'exec {line}'], shell, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.changed = threading.Condition()
        self.output = {'stdout': bytearray(), 'stderr': bytearray()}
        self.open = set(self.output)
        for name in self.output:
            threading.Thread(target=self.collect, args=[name], daemon=True).start()

    def collect(self, name):
        while name in self.open:
            chunk = os.read(getattr(self.process, name).fileno(), 65536)
            with self.changed:
                self.output[name] += chunk
                if not chunk:
                    self.open.remove(name)
                self.changed.notify_all()

    def receive(self, seconds, limit):
        streams = ''
        with self.changed:
            if not self.changed.wait_for(lambda: any(self.output.values()) or not self.open, seconds):
                raise Fault(TIMED_OUT)
            is_done = not self.open and not any(self.output.values())
            for name, held in self.output.items():
                if held or is_done:
                    end = ' End="true"' if is_done else ''
                    streams += f'<rsp:Stream Name="{name}" CommandId="{self.id}"{end}>{base64.b64encode(held[:limit]).decode()}</rsp:Stream>'
                    del held[:limit]
        state = f'<rsp:CommandState CommandId="{self.id}" State="{SHELL}/CommandState/'
        state += f'Done"><rsp:ExitCode>{self.guest.exit_code(self.process)}</rsp:ExitCode></rsp:CommandState>' if is_done else 'Running"/>'
        return f'<rsp:ReceiveResponse>{streams}{state}</rsp:ReceiveResponse>'


class Service:
    def __init__(self, guest):
        self.guest, self.shells = guest, {}

    def forget(self):
        self.shells.clear()

    def read(self, envelope):
        root = ElementTree.fromstring(envelope)
        text = lambda path: root.findtext(f'.//{path}', None, NAMES)
        return SimpleNamespace(root=root, text=text, size=len(envelope), id=text('a:MessageID'), uri=text('a:Action'),
                               action=text('a:Action').rpartition('/')[2], shell=text('w:Selector[@Name="ShellId"]'))

    def answer(self, request, mishap):
        try:
            if request.size > ENVELOPE_BYTES:
                raise Fault(TOO_LARGE)
            if request.action != 'Create' and request.shell not in self.shells:
                raise Fault(NO_SUCH_SHELL)
            request.limit = mishap.get('bytes', OUTPUT_BYTES)
            if 'fault' not in mishap or mishap.get('takesEffect'):
                body = getattr(self, request.action.lower())(request, self.shells.get(request.shell))
            if 'fault' in mishap:
                raise Fault(mishap['fault'])
            status, action = 200, f'{request.uri}Response'
        except Fault as fault:
            status, action = 500, 'http://schemas.dmtf.org/wbem/wsman/1/wsman/fault'
            body = ('<s:Fault><s:Code><s:Value>s:Receiver</s:Value></s:Code><s:Reason><s:Text xml:lang="de-DE">Fehler</s:Text></s:Reason>'
                    f'<s:Detail><f:WSManFault Code="{fault}" Machine="standin"><f:Message>Fehler</f:Message></f:WSManFault></s:Detail></s:Fault>')
        spaces = ' '.join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMES.items())
        header = f'<a:Action>{action}</a:Action><a:MessageID>uuid:{uuid.uuid4()}</a:MessageID><a:RelatesTo>{request.id}</a:RelatesTo>'
        return status, f'<s:Envelope {spaces}><s:Header>{header}</s:Header><s:Body>{body}</s:Body></s:Envelope>'

    def create(self, request, _):
        name = str(uuid.uuid4()).upper()
        self.shells[name] = SimpleNamespace(command=None, last=(None, None), lock=threading.Lock())
        selector = f'<w:SelectorSet><w:Selector Name="ShellId">{name}</w:Selector></w:SelectorSet>'
        return f'<x:ResourceCreated><a:ReferenceParameters>{selector}</a:ReferenceParameters></x:ResourceCreated>'

    def command(self, request, shell):
        line = ' '.join(filter(None, [request.text('rsp:Command'), request.text('rsp:Arguments')]))
        if len(line) > 8191:
            raise Fault(TOO_LONG)
        shell.command = Command(self.guest, request.shell, line)
        return f'<rsp:CommandResponse><rsp:CommandId>{shell.command.id}</rsp:CommandId></rsp:CommandResponse>'

    def send(self, request, shell):
        stream, pipe = request.root.find('.//rsp:Stream', NAMES), shell.command.process.stdin
        try:
            pipe.write(base64.b64decode(stream.text or ''))
            pipe.close() if stream.get('End') == 'true' else pipe.flush()
        except (OSError, ValueError):
            raise Fault(232)
        return '<rsp:SendResponse/>'

    def receive(self, request, shell):
        with shell.lock:
            if shell.last[0] != request.id:
                seconds = float(re.fullmatch(r'PT([\d.]+)S', request.text('w:OperationTimeout'))[1])
                shell.last = (request.id, shell.command.receive(seconds, request.limit))
            return shell.last[1]

    def signal(self, request, shell):
        shell.command.process.kill()
        return '<rsp:SignalResponse/>'

    def delete(self, request, shell):
        self.shells.pop(request.shell, None)
        self.guest.kill_all(shell=request.shell)
        return ''
