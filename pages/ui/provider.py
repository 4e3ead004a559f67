"""Streamlit's OpenID Connect sign-in, as seen from outside a page.

`st.user` exists only while a script runs, which is too late to guard uploads and downloads. So
this reads the cookie behind it, with Streamlit's own functions.
"""

from collections.abc import Mapping

from streamlit import auth_util
from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from pages.ui.guards import base
from themeatlas.workspace.sign_in import TICKET_SECONDS, Allowed

LOGIN, CALLBACK, LOGOUT = "/auth/login", "/oauth2callback", "/auth/logout"


def allowed() -> Allowed | None:
    """Who may enter, if a provider is set up."""
    auth = auth_util.get_secrets_auth_section()
    return Allowed.of(auth) if auth else None


def login_address() -> str:
    """Good for two minutes."""
    return f"{base()}{LOGIN}?provider={auth_util.encode_provider_token('default')}"


def claims(cookies: Mapping[str, str]) -> str | None:
    """What the provider said of this browser's user, as JSON, if it said so lately."""

    def unsigned(name: str) -> bytes | None:
        secret, days = auth_util.get_signing_secret(), TICKET_SECONDS / 86_400
        return decode_signed_value(secret, name, cookies.get(name, ""), days)

    found = auth_util.get_cookie_with_chunks(unsigned, USER_COOKIE_NAME)
    return found.decode() if found else None
