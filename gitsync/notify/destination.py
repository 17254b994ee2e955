"""What every kind of destination has in common."""

import hashlib
from abc import ABC, abstractmethod
from functools import cached_property

from gitsync.model.notice import Notification

SEND_SECONDS = 5.0


class Undelivered(Exception):
    """A destination did not take a notification. The text says why, and holds no part of the URL."""


class Destination(ABC):
    """Somewhere to send notifications. `name` is for the log, and says where the URL is written."""

    def __init__(self, url: str, name: str) -> None:
        self._url, self.name = url, name

    @cached_property
    def digest(self) -> str:
        """Stands for the URL in the record. It is short and slow to make, as a URL may hold a password."""
        return hashlib.pbkdf2_hmac("sha256", self._url.encode(), b"gitsync notify", 50_000, 4).hex()

    @abstractmethod
    def send(self, cluster: str, notification: Notification) -> None:
        """Raises Undelivered."""
