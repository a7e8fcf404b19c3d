"""Say why a download from the Hugging Face hub failed, and what the user can do about it."""

import errno
import ssl
import urllib.request
from collections.abc import Iterator
from http import HTTPStatus
from urllib.parse import urlsplit

from huggingface_hub.errors import FileMetadataError, GatedRepoError, HfHubHTTPError, OfflineModeIsEnabled

_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.EEXIST)
_OFFLINE_HINT = "Or see 'limbwise doctor' for a machine that is never online."


def explain_failure(error: BaseException, url: str, *, has_begun: bool) -> str:
    """Return the cause and the way on, as sentences. The client wraps its errors, so the whole chain is read."""
    host = urlsplit(url).hostname
    for cause in _walk_causes(error):
        if explanation := _explain_known(cause, host):
            return explanation
    if has_begun:
        return "the connection broke off. Check it, and try again."
    if explanation := _explain_proxy(url):
        return explanation
    return f"{host} cannot be reached. It is needed once: connect to the internet and try again. {_OFFLINE_HINT}"


def _walk_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _explain_known(error: BaseException, host: str | None) -> str:
    if isinstance(error, OfflineModeIsEnabled):
        return f"downloads are switched off by HF_HUB_OFFLINE (or TRANSFORMERS_OFFLINE). Unset it. {_OFFLINE_HINT}"
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"the certificate of {host} is not trusted. If your network inspects traffic, "
            f"set SSL_CERT_FILE to its certificate. {_OFFLINE_HINT}"
        )
    if isinstance(error, HfHubHTTPError):
        return _explain_refusal(error, host)
    if isinstance(error, FileMetadataError):
        return f"something other than {host} answered, such as a network's sign-in page. Sign in, and try again."
    if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
        return f"it cannot be saved: {error.strerror}. Put that right, or set HF_HOME to another folder."
    return ""


def _explain_refusal(error: HfHubHTTPError, host: str | None) -> str:
    if isinstance(error, GatedRepoError):
        return f"its owner asks you to accept terms on {host}. Do that, and set HF_TOKEN to your access token."
    status = error.response.status_code
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND):  # The hub answers 401 for a name that it lacks.
        return f"{host} has no such public model, or it lacks a file (HTTP {status}). Check its name, and any HF_TOKEN."
    if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return f"{host} is busy or out of order (HTTP {status}). Try again later."
    return f"{host}, or a firewall on the way, refused it (HTTP {status}). {_OFFLINE_HINT}"


def _explain_proxy(url: str) -> str:
    """Name the proxy that stood in the way, without any password in its address."""
    proxies = urllib.request.getproxies()
    addresses = {
        kind: urlsplit(setting if "://" in setting else f"http://{setting}")
        for kind in (urlsplit(url).scheme, "all", "http", "https")
        if (setting := proxies.get(kind))
    }
    for kind, proxy in addresses.items():  # The client refuses such a proxy even where it would not use it.
        if proxy.scheme not in _PROXY_SCHEMES:
            return (
                f"the proxy in {kind.upper()}_PROXY begins with {proxy.scheme}://, which cannot be used. "
                "Write socks5://, socks5h://, http:// or https://, or unset it."
            )
    for kind in (urlsplit(url).scheme, "all"):
        if kind in addresses and not urllib.request.proxy_bypass(urlsplit(url).netloc):
            name = f"{addresses[kind].scheme}://{addresses[kind].netloc.rpartition('@')[2]}"
            return (
                f"the proxy {name} ({kind.upper()}_PROXY, or the system's setting) does not answer, "
                f"or refused the connection. Check it, or unset it. {_OFFLINE_HINT}"
            )
    return ""
