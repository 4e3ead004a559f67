"""An OpenID Connect provider on loopback, which vouches for whatever name is posted to it."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey


class Provider(BaseHTTPRequestHandler):
    key = ECKey.generate_key(auto_kid=True)

    @property
    def issuer(self):
        return f"http://127.0.0.1:{self.server.server_port}"

    def do_GET(self):
        """One document serves for discovery and for the keys."""
        self.answer(
            issuer=self.issuer,
            authorization_endpoint=f"{self.issuer}/authorize",
            token_endpoint=f"{self.issuer}/token",
            jwks_uri=f"{self.issuer}/keys",
            id_token_signing_alg_values_supported=["ES256"],
            keys=[self.key.as_dict(private=False)],
        )

    def do_POST(self):
        """The code that the browser carries back is the ID token itself."""
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/token":
            return self.answer(id_token=form["code"], access_token="-", token_type="Bearer")
        asked, now = dict(parse_qsl(urlsplit(self.path).query)), int(time.time())
        claims = {"iss": self.issuer, "aud": asked["client_id"], "nonce": asked["nonce"]}
        claims |= {"sub": form["email"], "email": form["email"], "email_verified": True}
        header = {"alg": "ES256", "kid": self.key.kid}
        token = jwt.encode(header, claims | {"iat": now, "exp": now + 600}, self.key)
        back = urlencode({"code": token, "state": asked["state"]})
        self.send_response(303)
        self.send_header("Location", f"{asked['redirect_uri']}?{back}")
        return self.end_headers()

    def answer(self, **body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@contextmanager
def providing():
    """Gives the address of its metadata."""
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/.well-known/openid-configuration"
        finally:
            server.shutdown()
