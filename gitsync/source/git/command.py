"""Runs git, through GitPython, on one repository and under a deadline."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gitsync.model.errors import SourceError
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.process import ProcessResult, finish

_CONFIG = {"core.hooksPath": os.devnull, "core.fsmonitor": "false"}
_ENVIRONMENT = {
    # Without a transport, not even a partial clone's configuration can make a read start a program.
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
}
# Prefixes of variables that point git at another repository (as inside a hook), or make it log requests.
_UNWANTED = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CURL_VERBOSE",
    "GIT_GRAFT_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_SSL_NO_VERIFY",
    "GIT_TRACE",
    "GIT_WORK_TREE",
)


@dataclass(frozen=True)
class Git:
    """Runs git in one repository.

    `git_dir` is given to git outright, so it neither searches for a repository nor asks who owns it.
    """

    git_dir: Path
    deadline: Deadline
    config: Mapping[str, str] = field(default_factory=dict, repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)

    def run(self, what: str, *arguments: str, stdin: bytes = b"") -> ProcessResult:
        self.deadline.check(what)
        # GitPython can add variables to the environment, but not take any away.
        unset = [f"-u{name}" for name in os.environ if name.startswith(_UNWANTED)]
        try:
            import git  # slow, and fails without the binary

            program = git.Git.GIT_PYTHON_GIT_EXECUTABLE or "git"
        except ImportError:
            raise no_git() from None
        try:
            # GitPython's own timeout needs `ps` to find grandchildren, and knows no stop event.
            started = git.Git().execute(
                [*(["env", *unset] if unset else []), program, f"--git-dir={self.git_dir}", *arguments],
                as_process=True,
                istream=subprocess.PIPE,
                env=self._environment(),
                start_new_session=True,
            )
        except git.GitCommandNotFound:
            raise no_git() from None
        assert started.proc
        return finish(started.proc, self.deadline, what, stdin)

    def _environment(self) -> dict[str, str]:
        """Configuration travels here, because anyone can read a command line."""
        env = {**_ENVIRONMENT, **self.env}
        inherited = os.environ.get("GIT_CONFIG_COUNT", "")
        count = int(inherited) if inherited.isdecimal() else 0
        for key, value in {**_CONFIG, **self.config}.items():
            env |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
            count += 1
        return env | {"GIT_CONFIG_COUNT": str(count)}


def no_git() -> SourceError:
    return SourceError("there is no git program on PATH", "install git 2.31 or later", rule="missing-program")
