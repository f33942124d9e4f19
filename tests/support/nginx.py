"""The nginx example of the manual, in the nginx release that the Compose file names."""

import re
import subprocess

from config.local.binaries import binaries
from tests.support.program import PROJECT

DEPLOY = PROJECT / "docs" / "deploy"


def self_signed(folder):
    """A certificate for this machine, and its key."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate, *subject]
    subprocess.run(make, check=True, capture_output=True)
    return certificate, key


def nginx_command(folder, port, replacements):
    """Its certificate is `certificate.pem` in the folder."""
    self_signed(folder)
    site = (DEPLOY / "nginx.conf").read_text()
    here = {"listen 443": f"listen 127.0.0.1:{port}", "/etc/nginx/tls": str(folder), "/var/log/nginx": str(folder)}
    for old, new in (here | replacements).items():
        assert old in site
        site = site.replace(old, new)
    buffers = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    # nginx heeds `user` only when root starts it.
    main = f"daemon off; master_process off; user root root; pid {folder}/pid; error_log stderr; events {{}}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {buffers} {site} }}")
    (version,) = re.findall(r"image: nginx:(\S+)", (DEPLOY / "compose.yaml").read_text())
    return [binaries((f"nginx={version}",)) / "nginx", "-e", "stderr", "-c", folder / "nginx.conf"]
