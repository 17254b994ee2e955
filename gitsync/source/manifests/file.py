"""A file of manifests that is parsed once, and read for each set of variables that it is used with."""

from collections.abc import Callable, Hashable, Iterable, Mapping

from gitsync.kinds.kind import Kind
from gitsync.kinds.table import DEFAULT_KINDS
from gitsync.model.desired import Origin
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding
from gitsync.model.objects import Object
from gitsync.source.files.texts import check_totals
from gitsync.source.manifests.identify import is_managed
from gitsync.source.manifests.items import Item, flattened, is_object
from gitsync.source.manifests.parse import Manifests, read_items
from gitsync.source.manifests.placeholders import may_hold_placeholder
from gitsync.source.manifests.remarks import Remarks
from gitsync.source.manifests.unapplied import unapplied_pool
from gitsync.source.unassessed.objects import of_pause
from gitsync.source.variables import QUOTE_IT, Filler, Variables, mentions_variables, names_in
from gitsync.yaml.reader import read_documents


class ManifestFile:
    """Reads one file of manifests.

    `origin_of` is for text that a program has built from other files; `ignored` leaves objects out.

    With `review`, it also reads what other tools apply: the tuning inside Policies, and the unassessed.
    """

    def __init__(
        self,
        file: str,
        text: str,
        *,
        kinds: Mapping[str, Kind] = DEFAULT_KINDS,
        review: bool = False,
        outline: bool = False,
        origin_of: Callable[[Object], Origin] | None = None,
        ignored: Callable[[Item], bool] = lambda item: False,
    ) -> None:
        self.has_variables = mentions_variables(text)
        self._names = names_in(text) if self.has_variables else []
        self._review, self._templated = review, may_hold_placeholder(text)
        self._kinds = kinds
        self.problems: list[Finding] = []
        self._items: list[Item] = []
        self._ignored: list[str] = []
        self._read: dict[Hashable, Manifests] = {}
        try:
            documents = read_documents(text)
        except InputError as error:
            self.problems.append(_unparsed(error, file, text, built=origin_of is not None))
            documents = []
        items = [
            item for each in documents for item in flattened(Item(each.value, Origin(file, each.locate)))
        ]
        self.size = len(items)
        self.has_manifests = not items or any(is_object(item.value) for item in items)
        # The first two documents, which is enough to tell whether it can be a library file.
        self.outline = (
            [Item(each.value, Origin(file, each.locate)) for each in documents[:2]] if outline else []
        )
        check_totals(objects=self.size)
        for item in items:
            if origin_of and isinstance(item.value, dict):
                item = Item(item.value, origin_of(item.value))
            if not ignored(item):
                self._items.append(item)
            elif item.name:
                self._ignored.append(item.name)
        if not self.has_variables:
            self.manifests(None)
            self._items = []

    def manifests(self, variables: Variables | None) -> Manifests:
        """With None, variables do not apply, and a reference to one is text like any other."""
        key = variables_key(self._names, variables) if self.has_variables else None
        if key not in self._read:
            result = self._read[key] = Manifests(skipped=list(self._ignored), findings=list(self.problems))
            items = self._items if key is None else self._filled(variables or {}, result)
            read_items(items, result, self._kinds, templated=self._templated, review=self._review)
            for item in result.foreign:
                if pool := unapplied_pool(item, None if key is None else variables):
                    result.unapplied.append(pool)
                    result.unassessed += [of_pause(item)] if self._review else []
        return self._read[key]

    def _filled(self, variables: Variables, result: Manifests) -> Iterable[Item]:
        filler = Filler(variables)
        for item in self._items:
            problems: list[Finding] = []
            filled = (
                filler.item(item, Remarks(item.origin, problems))
                if is_managed(item.value, self._kinds)
                else item
            )
            result.findings += problems
            if not problems:
                yield filled
            elif item.name:
                result.skipped.append(item.name)


def variables_key(names: list[str], variables: Variables | None) -> Hashable:
    """Equal for two sets of variables that fill in `names` alike. The advice on an unknown name needs all."""
    if variables is None:
        return None
    values = tuple(variables.get(name) for name in names)
    return values, None if all(values) else frozenset(variables)


def _unparsed(error: InputError, file: str, text: str, *, built: bool) -> Finding:
    if error.line and mentions_variables("".join(text.split("\n")[error.line - 1 : error.line])):
        error.fix = QUOTE_IT if error.rule == "not-rendered" else error.fix
    error.file, error.line = file, None if built else error.line
    return error.finding()
