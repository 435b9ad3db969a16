"""A Kafka broker with a plain port, a mutual-TLS port, and a SASL port behind TLS, and an OAuth token endpoint."""

import json
import subprocess
import time
from base64 import b64encode, urlsafe_b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs

from deploy.local.process import free_port, require
from deploy.local.servers import Kafka

USER = "worker"
PASSWORD = "test-password-not-a-secret"
SCOPE = "kafka"


def make_certificate(folder, name, ca=None):
    """NAME.pem holds the key and then the certificate, which is valid for 127.0.0.1."""
    require("openssl", "openssl")
    key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={name}", "-days", "2", "-keyout", key, "-out", certificate]
    if ca:
        command += ["-CA", folder / f"{ca}.crt", "-CAkey", folder / f"{ca}.key"]
        command += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    else:
        command += ["-addext", "keyUsage=keyCertSign"]
    subprocess.run(command, check=True, capture_output=True)
    (folder / f"{name}.pem").write_text(key.read_text() + certificate.read_text())


class SecuredKafka(Kafka):
    """On the plain port anyone may do anything. On the others, a user has only the rights that a test grants."""

    def __init__(self, folder):
        self.folder = folder
        for name, ca in ("ca", None), ("other-ca", None), ("broker", "ca"), ("client", "ca"):
            make_certificate(folder, name, ca)
        ports = {"SSL": free_port(), "SASL_SSL": free_port()}
        self.mutual_address, self.sasl_address = (f"127.0.0.1:{port}" for port in ports.values())
        login = "org.apache.kafka.common.security.{} required{};".format
        settings = {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": folder / "ca.crt",
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
            "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": login(
                "oauthbearer.OAuthBearerLoginModule",
                f' unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="{SCOPE}"',
            ),
            # With any limit, the broker also ends a connection whose token has expired.
            "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": 3_600_000,
            "listener.name.sasl_ssl.plain.sasl.jaas.config": login(
                "plain.PlainLoginModule", f' user_{USER}="{PASSWORD}"'
            ),
            "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": login("scram.ScramLoginModule", ""),
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": login("scram.ScramLoginModule", ""),
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
        }
        users = [f"--add-scram=SCRAM-SHA-{bits}=[name={USER},password={PASSWORD}]" for bits in (256, 512)]
        super().__init__(folder, listeners=ports, settings=settings, format_flags=users)


def access_token(user, scope=SCOPE, seconds=3600):
    """An unsigned JSON web token. The broker checks its scope and expiry."""
    now = time.time()
    parts = {"alg": "none"}, {"sub": user, "scope": scope, "iat": now - 1, "exp": now + seconds}
    return "".join(urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


class TokenEndpoint(ThreadingHTTPServer):
    """Grants tokens to one client, whose secret is PASSWORD."""

    def __init__(self, user, seconds=3600):
        super().__init__(("127.0.0.1", 0), _TokenHandler)
        self.user, self.seconds, self.granted = user, seconds, 0
        self.url = f"http://127.0.0.1:{self.server_port}/token"
        Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def server_close(self):
        self.shutdown()
        super().server_close()


class _TokenHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        credentials = "Basic " + b64encode(f"{server.user}:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != credentials or form["grant_type"] != ["client_credentials"]:
            self.send_error(401)
            return
        server.granted += 1
        token = access_token(server.user, form.get("scope", ["none"])[0], server.seconds)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": token, "expires_in": server.seconds}).encode())

    def log_message(self, *_):
        pass
