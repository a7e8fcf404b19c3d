"""sleap-io is an extra, since it brings a dozen packages that nothing else here needs."""

from typing import Any

from limbwise.errors import LimbwiseError


def import_sleap_io() -> Any:
    """Return the module, or say how to install it."""
    try:
        import sleap_io
    except ImportError as error:
        raise LimbwiseError(
            "SLEAP's files need the package sleap-io. In Limbwise's folder, run: pip install '.[sleap]'"
        ) from error
    return sleap_io
