from tests.support.openid import issuer, openid

__all__ = ["issuer", "openid"]
