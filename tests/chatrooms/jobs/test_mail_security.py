"""`EMAIL_URL`, against real SMTP servers that want TLS and a password."""

import ssl
import uuid

import pytest
from aiosmtpd.smtp import SMTP, AuthResult
from django.core.exceptions import ImproperlyConfigured

from chatrooms.core.mail.sending import Mail
from chatrooms.core.mail.smtp import NotSent, transmit
from config.environment import mail_settings
from tests.support.nginx import self_signed
from tests.support.smtp import MailServer, hold_port

SIGN_IN = "shop%40example.com:p%2Fw+1"


class GuardedServer(MailServer):
    """`tls` is "starttls", "implicit" or None."""

    def __init__(self, tls, certificate, key):
        self.held_port = hold_port()
        super().__init__(self.held_port)
        self.port, self.tls, self.passwords = self.address[1], tls, []
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(certificate, key)

    def __exit__(self, *exception):
        super().__exit__(*exception)
        self.held_port.close()

    async def _listen(self):
        options = {"hostname": "localhost", "loop": self._loop, "authenticator": self.check, "auth_require_tls": False}
        if self.tls == "starttls":
            options |= {"tls_context": self.context, "require_starttls": True}
        context = self.context if self.tls == "implicit" else None
        self._server = await self._loop.create_server(
            lambda: SMTP(self, **options), *self.address, ssl=context, reuse_port=True
        )

    def check(self, server, session, envelope, mechanism, given):
        self.passwords.append(given.password)
        return AuthResult(success=given == (b"shop@example.com", b"p/w+1"), handled=False)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("smtp"))


@pytest.fixture
def send(settings, monkeypatch, certificate):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))

    def send(server, start, query=""):
        for name, value in mail_settings(f"{start}@127.0.0.1:{server.port}{query}").items():
            setattr(settings, name, value)
        transmit(Mail("ada@example.com", "Hello", "你好"), uuid.uuid4())

    return send


@pytest.mark.parametrize(
    ("scheme", "tls"), [("smtp+tls", "starttls"), ("smtp", "starttls"), ("smtp+ssl", "implicit"), ("smtps", "implicit")]
)
def test_mail_goes_over_tls_with_the_password_and_waits_while_that_is_wrong(send, certificate, scheme, tls):
    with GuardedServer(tls, *certificate) as server:
        with pytest.raises(NotSent, match="535") as refusal:
            send(server, f"{scheme}://shop:wrong")
        assert not refusal.value.final
        send(server, f"{scheme}://{SIGN_IN}")
    assert ([mail.text.strip() for mail in server.received], server.passwords[-1]) == (["你好"], b"p/w+1")


@pytest.mark.parametrize(("tls", "cause"), [("starttls", "CERTIFICATE_VERIFY_FAILED"), (None, "STARTTLS")])
def test_an_unverified_server_is_not_given_the_password(send, certificate, monkeypatch, tls, cause):
    monkeypatch.delenv("SSL_CERT_FILE")
    with GuardedServer(tls, *certificate) as server, pytest.raises(NotSent, match=cause) as refusal:
        send(server, f"smtp://{SIGN_IN}")
    assert (server.passwords, refusal.value.final) == ([], False)


def test_the_operator_can_do_without_tls(send, certificate):
    with GuardedServer(None, *certificate) as server:
        send(server, f"smtp://{SIGN_IN}", "?email_use_tls=0")
    assert (len(server.received), server.passwords) == (1, [b"p/w+1"])


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("smtp://host", (25, False, False)),
        ("smtp://a:b@host", (587, True, False)),
        ("smtp+tls://host", (587, True, False)),
        ("smtp+tls://host:465", (465, False, True)),
        ("smtps://host", (465, False, True)),
        ("smtps://host:587", (587, True, False)),
    ],
)
def test_the_port_and_the_kind_of_tls_follow_from_each_other(url, expected):
    found = mail_settings(url)
    assert (found["EMAIL_PORT"], found["EMAIL_USE_TLS"], found["EMAIL_USE_SSL"]) == expected


def test_a_password_that_smtplib_cannot_send_is_refused_at_the_start():
    with pytest.raises(ImproperlyConfigured, match="ASCII"):
        mail_settings("smtp://a:%C3%A9@host")
