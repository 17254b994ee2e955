"""Takes plugins, Helm charts and remote files out of a build, so that a review can judge the rest."""

from collections import defaultdict

from gitsync.model.objects import Path, mapping
from gitsync.source.kustomize.files import Files
from gitsync.source.kustomize.inputs import Inputs
from gitsync.yaml.writer import dump


def without_refused(files: Files, inputs: Inputs) -> Files:
    """The tree's files, with kustomizations that no longer name what `inputs` has refused."""
    places: dict[str, set[Path]] = defaultdict(set)
    for file, at in inputs.refused:
        places[file].add(at[:2])
    rest = Files(files.tree)
    rest.contents |= files.contents
    for file in places.keys() & set(inputs.kustomizations):
        settings = dict(mapping(files.documents(file)[0].value))
        for key, value in list(settings.items()):
            if isinstance(value, list):
                settings[key] = [each for at, each in enumerate(value) if (key, at) not in places[file]]
            if (key,) in places[file] or (isinstance(value, dict) and key in (at[0] for at in places[file])):
                del settings[key]
        # kustomize refuses a file that states nothing.
        rest.contents[file] = dump({"resources": []} | settings).encode()
    return rest
