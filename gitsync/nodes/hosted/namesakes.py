"""NodePools of one hosted cluster whose PerformanceProfiles have the same name."""

from gitsync.model.objects import Ref, dig
from gitsync.nodes.hosted.content import Content, content_of, named
from gitsync.nodes.state import ClusterState


def _profile_holders(state: ClusterState) -> dict[tuple[str, str, str], list[Ref]]:
    """The pools of one hosted cluster with a PerformanceProfile of one name."""
    found: dict[tuple[str, str, str], list[Ref]] = {}
    for ref, pool in state.all("NodePool").items():
        texts = (str(dig(state.get(source), "data", "tuning")) for source in named(ref, pool, "tuningConfig"))
        if (
            any("PerformanceProfile" in text for text in texts)
            and (content := content_of(ref, pool, state)).profile
        ):
            found.setdefault(_profile_key(content), []).append(ref)
    return found


def _profile_key(content: Content) -> tuple[str, str, str]:
    cluster, name = dig(content.pool, "spec", "clusterName"), dig(content.profile, "metadata", "name")
    return content.ref.namespace, str(cluster), str(name)


def namesakes(content: Content, state: ClusterState) -> list[Ref]:
    """The operator names what it generates after the profile alone, so only one such pool gets it."""
    if not (content.profile and dig(content.pool, "spec", "clusterName")):
        return []
    return [
        ref for ref in state.derived(_profile_holders).get(_profile_key(content), ()) if ref != content.ref
    ]
