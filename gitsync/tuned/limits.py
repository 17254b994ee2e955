"""How large a profile may be."""

from functools import lru_cache

from gitsync.tuned.includes import includes
from gitsync.tuned.ini import parse_profile

MOST_SETTINGS = 50_000
MOST_INCLUDES = 100


@lru_cache(maxsize=8192)
def excess(text: str) -> str | None:
    """What a profile has too much of to be analysed quickly."""
    profile = parse_profile(text)
    if sum(len(section.options) for section in profile.sections.values()) > MOST_SETTINGS:
        return f"{MOST_SETTINGS:,} settings, counting those of [DEFAULT] in each section"
    return f"{MOST_INCLUDES} includes" if len(includes(profile)) > MOST_INCLUDES else None
