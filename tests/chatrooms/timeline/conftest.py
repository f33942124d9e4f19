from tests.access.conftest import sales

__all__ = ["sales"]
