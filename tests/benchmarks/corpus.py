"""A repository of NodePool stubs and tuning ConfigMaps of about 1 KB, one object a file."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

from gitsync.sandbox import fleet
from gitsync.yaml.writer import dump
from tests.support import manifests as m


def git(root, *arguments):
    settings = ("user.name=oncall", "user.email=oncall@example.com", "gc.auto=0")
    subprocess.run(["git", *(a for s in settings for a in ("-c", s)), *arguments], cwd=root, check=True)


def commit_all(root):
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "--no-gpg-sign", "--message", "edit")
    # As on a forge.
    git(root, "repack", "--quiet", "-d")


class Corpus:
    """Its pools exist in the cluster, in a namespace of their own, and name no tuning yet."""

    def __init__(self, server, scratch, namespace, objects):
        self.root, self.namespace, self.pools = scratch / namespace, namespace, objects // 2
        self.root.mkdir()
        server.admin.create(m.manifest("v1", "Namespace", namespace))
        with ThreadPoolExecutor(4) as threads:
            made = (fleet.node_pool(f"pool-{n}", namespace=namespace) for n in range(self.pools))
            list(threads.map(lambda pool: fleet.add(server.admin, pool), made))
        for number in range(self.pools):
            stub = m.pool(f"pool-{number}", [f"tuning-{number}"], namespace=namespace)
            (self.root / f"pool-{number}.yaml").write_text(dump(stub))
        git(self.root, "init", "--quiet", "--initial-branch=main")
        self.edit(self.pools, 0)

    def edit(self, count, value):
        for number in range(count):
            settings = {f"net.ipv4.example_setting_{key}": number + key for key in range(16)}
            inner = m.tuned(f"tuning-{number}", m.profile({"vm.dirty_ratio": value, **settings}))
            text = dump(m.config_map(f"tuning-{number}", inner, namespace=self.namespace))
            (self.root / f"tuning-{number}.yaml").write_text(text)
        commit_all(self.root)
