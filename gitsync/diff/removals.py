"""What becomes of objects that the record lists and Git no longer has."""

from collections.abc import Iterator

from gitsync.diff import ownership
from gitsync.diff.compare import Comparison
from gitsync.diff.edit import Edit
from gitsync.diff.fields import field_changes
from gitsync.kinds.table import KINDS
from gitsync.model.config import Config
from gitsync.model.desired import MARK, DesiredState
from gitsync.model.findings import Finding, Severity
from gitsync.model.live import LiveState
from gitsync.model.objects import Object, Ref, annotations, dig, mapping
from gitsync.model.plan import Action, Change
from gitsync.model.record import Managed
from gitsync.model.words import listed
from gitsync.nodes.state import ClusterState

# The source of an object that only its mark tells of. Like any other source, it makes a prune need approval.
_LOST = "a record that was lost"


def referrers(state: ClusterState) -> dict[Ref, list[Ref]]:
    """Who names each object. Use it through `state.derived`."""
    found: dict[Ref, list[Ref]] = {}
    for kind in KINDS.values():
        for ref, obj in state.all(kind.name).items():
            for target in kind.references(ref, obj):
                found.setdefault(target, []).append(ref)
    return found


def _marked(live: LiveState) -> Iterator[Ref]:
    instance = str(live.instance)
    for ref, obj in live.objects.items():
        if annotations(obj).get(MARK) == instance and not dig(obj, "metadata", "deletionTimestamp"):
            yield ref


def _recovered(desired: DesiredState, live: LiveState, config: Config) -> tuple[Managed, ...]:
    """With waves, what has left Git is listed too: if it stayed, no canary would try its removal."""
    refs = (ref for ref in _marked(live) if ref in desired.objects or config.rollout.waves)
    return tuple(
        Managed(ref, dig(live.objects[ref], "metadata", "uid") or "", source=_LOST)
        for ref in sorted(refs)
        if ref.kind in KINDS
    )


def add_removals(result: Comparison, desired: DesiredState, live: LiveState, config: Config) -> None:
    if live.record is None or live.record.is_new:
        result.recovered = _recovered(desired, live, config)
    recorded = result.recovered or (live.record.objects if live.record else ())
    after = ClusterState(live.objects, {}).edited({ref: edit.after for ref, edit in result.edits.items()})
    for entry in recorded:
        if entry.ref in desired.objects or entry.ref.kind not in KINDS:
            continue
        obj = live.objects.get(entry.ref)
        if obj is None or dig(obj, "metadata", "deletionTimestamp"):
            result.forgotten.add(entry.ref)
        elif why := _kept(entry, desired, live, after, config.prune):
            result.findings.append(Finding(Severity.WARNING, "not-pruned", *why, ref=entry.ref))
        else:
            result.edits[entry.ref] = _leaving(entry, obj, live)
    result.findings += _orphans(desired, live, {entry.ref for entry in recorded})


def _kept(
    entry: Managed, desired: DesiredState, live: LiveState, after: ClusterState, prune: bool
) -> tuple[str, str] | None:
    # A pool is skipped as soon as `managePools` is off, which is how people let go of it.
    if entry.ref.name in desired.skipped and not KINDS[entry.ref.kind].opt_in:
        return "kept, because a document that was skipped has its name", "correct or remove that document"
    if not KINDS[entry.ref.kind].whole:
        return None
    if not prune:
        return "kept, because gitsync.yaml says prune: false", "delete it by hand if it should go"
    if users := after.derived(referrers).get(entry.ref):
        return f"kept, because {listed(users)} still names it", "it is pruned once nothing does"
    for kind in KINDS[entry.ref.kind].named_by:
        if live.read and kind in live.unknown:
            return f"kept, because a {kind} may still name it ({live.unknown[kind]})", "grant that right"
    return None


def _leaving(entry: Managed, obj: Object, live: LiveState) -> Edit:
    kind = KINDS[entry.ref.kind]
    # An empty uid is that of an object whose creation a crash cut off from the record.
    same_object = entry.uid in ("", dig(obj, "metadata", "uid"))
    if not kind.whole:
        owned = (*entry.fields, *ownership.our_fields(kind, obj))
        released = tuple(dict.fromkeys(owned)) if same_object and entry.ref not in live.claimed else ()
        change = Change(Action.RELEASED, entry.ref, released=released)
    elif not same_object:
        change = Change(Action.RELEASED, entry.ref, notes=("not pruned: someone else has recreated it",))
    elif not ownership.owns_whole(kind, obj, entry, live):
        change = Change(
            Action.RELEASED, entry.ref, notes=("not pruned: it no longer has this instance's mark",)
        )
    else:
        fields = field_changes({kind.body: kind.view(mapping(obj, kind.body))}, {})
        return Edit(Change(Action.REMOVED, entry.ref, fields=tuple(fields)), obj, None, None, kind.schema)
    return Edit(change, obj, None, obj, kind.schema)


def _orphans(desired: DesiredState, live: LiveState, recorded: set[Ref]) -> Iterator[Finding]:
    for ref in sorted(set(_marked(live)) - desired.objects.keys() - recorded):
        cause = "it has gitsync's mark, but neither Git nor the record lists it, so it is not pruned"
        yield Finding(Severity.WARNING, "orphan", cause, "delete it by hand, or put it back in Git", ref=ref)
