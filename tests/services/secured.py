"""A Kafka broker with a plain port, a mutual-TLS port, and a SASL port behind TLS."""

import subprocess

from deploy.local.process import free_port, require
from deploy.local.servers import Kafka

USER, PASSWORD = "worker", "test-password-not-a-secret"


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
    """Anyone may use a topic or group that has no access list."""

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
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": login(
                "plain.PlainLoginModule", f' user_{USER}="{PASSWORD}"'
            ),
            "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": login("scram.ScramLoginModule", ""),
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": login("scram.ScramLoginModule", ""),
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            "super.users": "User:ANONYMOUS",
        }
        users = [f"--add-scram=SCRAM-SHA-{bits}=[name={USER},password={PASSWORD}]" for bits in (256, 512)]
        super().__init__(folder, listeners=ports, settings=settings, format_flags=users)
