"""A stand-in for a Windows machine on loopback: gss-ntlmssp signs clients in, and real PowerShell runs commands.

Takes its settings as one JSON argument, prints its port, then answers JSON orders on standard input until that ends.
"""
import base64
import hashlib
import json
import os
import re
import socket
import ssl
import struct
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gssapi

from guest import Guest
from wsman import Service

NTLM = gssapi.OID.from_int_seq('1.3.6.1.4.1.311.2.2.10')
PROTOCOL = 'application/HTTP-SPNEGO-session-encrypted'
SOAP = 'application/soap+xml;charset=UTF-8'
BOUNDARY = b'--Encrypted Boundary'
PAYLOAD = b'\tContent-Type: application/octet-stream\r\n'

settings = json.loads(sys.argv[1])
connections = set()
mishaps = []
requests = []


def drop_connections():
    for connection in list(connections):
        try:
            socket.socket.shutdown(connection, socket.SHUT_RDWR)
        except OSError:
            pass


def power_cut():
    drop_connections()
    service.forget()


def take_mishap(action):
    for mishap in mishaps:
        if mishap['on'] == action:
            mishaps.remove(mishap)
            return mishap
    return {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = 'HTTP/1.1'
    disable_nagle_algorithm = True
    context = None

    def handle(self):
        connections.add(self.connection)
        try:
            if guest.is_up:
                super().handle()
        except OSError:
            pass
        finally:
            connections.discard(self.connection)

    def do_POST(self):
        body = self.rfile.read(int(self.headers['Content-Length']))
        scheme, _, token = self.headers.get('Authorization', '').partition(' ')
        is_sealed = self.headers.get('Content-Type', '').startswith('multipart/encrypted')
        if scheme and scheme not in settings['schemes']:
            return self.refuse()
        if scheme == 'Negotiate' and not self.negotiate(base64.b64decode(token)):
            return
        if scheme == 'Basic':
            if base64.b64decode(token).decode() != f"{settings['user']}:{settings['password']}":
                return self.refuse()
        elif not (self.context and self.context.complete):
            return self.reply(400) if is_sealed else self.refuse()
        if not body:
            return self.reply(200)
        if not (is_sealed or settings.get('tls') or settings.get('allowUnencrypted')):
            return self.refuse()
        self.serve(self.unseal(body) if is_sealed else body, is_sealed)

    def serve(self, envelope, is_sealed):
        request = service.read(envelope)
        requests.append({'action': request.action, 'id': request.id})
        mishap = take_mishap(request.action)
        if 'status' in mishap:
            return self.reply(mishap['status'])
        status, text = service.answer(request, mishap)
        if mishap.get('loseReply') or not guest.is_up:
            self.close_connection = True
        elif is_sealed and not mishap.get('unsealed'):
            self.reply(status, self.seal(text.encode()), f'multipart/encrypted;protocol="{PROTOCOL}";boundary="Encrypted Boundary"')
        else:
            self.reply(status, text.encode(), SOAP)

    def negotiate(self, token):
        if token[8] == 1:
            credentials = gssapi.Credentials(usage='accept', mechs=[NTLM])
            self.context = gssapi.SecurityContext(creds=credentials, usage='accept', channel_bindings=bindings)
        try:
            challenge = self.context.step(token)
            if self.context.complete:
                return True
            self.reply(401, offers=['Negotiate ' + base64.b64encode(challenge).decode()])
        except gssapi.exceptions.GSSError:
            self.context = None
            self.refuse()
        return False

    def unseal(self, body):
        head, _, rest = body.partition(PAYLOAD)
        length = int(re.search(rb'Length=(\d+)', head)[1])
        assert rest[:4] == struct.pack('<I', 16) and rest[20 + length:] == BOUNDARY + b'--\r\n'
        return self.context.unwrap(rest[4:20 + length]).message

    def seal(self, plain):
        head = f'\r\n\tContent-Type: {PROTOCOL}\r\n\tOriginalContent: type={SOAP};Length={len(plain)}\r\n'.encode()
        sealed = struct.pack('<I', 16) + self.context.wrap(plain, True).message
        return BOUNDARY + head + BOUNDARY + b'\r\n' + PAYLOAD + sealed + BOUNDARY + b'--\r\n'

    def refuse(self):
        self.reply(401, offers=[f'{name} realm="WSMAN"' if name == 'Basic' else name for name in settings['schemes']])

    def reply(self, status, body=b'', content_type=None, offers=()):
        self.send_response(status)
        for offer in offers:
            self.send_header('WWW-Authenticate', offer)
        if content_type:
            self.send_header('Content-Type', content_type)
        self.send_header('Content-Length', str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


guest = Guest(settings, power_cut)
service = Service(guest)
os.environ['NTLM_USER_FILE'] = str(guest.root / 'users')
(guest.root / 'users').write_text(f"STANDIN:{settings['user']}:{settings['password']}\n", 'utf-8')
server = ThreadingHTTPServer(('127.0.0.1', 0), Handler)
bindings = None
if tls := settings.get('tls'):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tls['certificate'], tls['key'])
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    with open(tls.get('boundTo', tls['certificate'])) as pem:
        digest = hashlib.new(tls['hash'], ssl.PEM_cert_to_DER_cert(pem.read())).digest()
    bindings = gssapi.raw.ChannelBindings(application_data=b'tls-server-end-point:' + digest)
threading.Thread(target=server.serve_forever, daemon=True).start()

ORDERS = {
    'mishaps': mishaps.extend,
    'requests': lambda _: [requests.pop(0) for _ in range(len(requests))],
    'shells': lambda _: len(service.shells),
    'drop': lambda _: drop_connections(),
    'reboot': lambda _: guest.reboot(),
}
try:
    print(json.dumps({'port': server.server_address[1], 'environment': guest.environment}), flush=True)
    for line in sys.stdin:
        name, argument = json.loads(line)
        print(json.dumps(ORDERS[name](argument)), flush=True)
finally:
    guest.kill_all()
    os._exit(0)
