"""The settings for a path that has no gitsync.yaml of its own, but has one in a folder above it."""

import posixpath
from dataclasses import replace

from gitsync.model.config import CONFIG_FILE, ClusterConfig
from gitsync.model.findings import Finding, Severity
from gitsync.source.config.file import Settings, find_settings
from gitsync.source.files.listing import Listing, ignorer, is_under, joined, with_parents


def folder_above(listing: Listing, path: str) -> str | None:
    """The nearest folder above `path` that holds a gitsync.yaml, unless `path` holds one."""
    for folder in (*with_parents(path), "."):
        if joined(folder, CONFIG_FILE) in listing.entries:
            return None if folder == path else folder
    return None


def inherit(listing: Listing, path: str, top: str) -> tuple[str, Settings]:
    """The folder that paths start from, and the settings of `top` with `path` as all that is loaded.

    The contexts are left behind: naming a folder must not send its objects to another server.
    """
    settings = find_settings(listing, top)
    if settings.errors:
        return top, settings
    config, part = settings.config, posixpath.relpath(path, top)
    ignored = ignorer(top, config.ignore)
    if ignored(path) or ignored(f"{path}/*") or (config.tunings and is_under(part, config.tunings)):
        # Asked for by name, so it is read as plain manifests after all.
        top, part, config = path, ".", replace(config, ignore=(), tunings=None)
    holders = [narrow for cluster in config.clusters if (narrow := _narrowed(cluster, part)).paths]
    staged = len(config.clusters) > 1 and config.rollout.waves
    if staged or (len(holders) > 1 and any(cluster.vars for cluster in holders)):
        config = replace(config, clusters=tuple(holders) or (ClusterConfig(paths=(part,)),))
        return top, replace(settings, config=config, partial=True, refusal=_refusal(settings, path))
    cluster = holders[0] if len(holders) == 1 else ClusterConfig()
    config = replace(config, clusters=(replace(cluster, paths=(part,)),))
    return top, replace(settings, config=config, partial=True)


def _narrowed(cluster: ClusterConfig, part: str) -> ClusterConfig:
    inside = tuple(path for path in cluster.paths if is_under(path, part))
    whole = any(is_under(part, path) for path in cluster.paths)
    return replace(cluster, context=None, paths=(part,) if whole else inside)


def _refusal(settings: Settings, path: str) -> Finding:
    file = settings.origin.file
    cause = f"{path} is one part of this fleet, whose waves and variables cannot be kept for a part alone"
    fix = f"use the path {posixpath.dirname(file) or '.'}, and pick clusters with --cluster"
    return Finding(Severity.ERROR, "part-of-fleet", cause, fix, file)
