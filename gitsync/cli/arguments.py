"""Turns a command line and the environment into settings."""

import argparse
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from gitsync.cli.flags import Flag, switch
from gitsync.cli.table import COMMANDS, Command
from gitsync.model.errors import InputError
from gitsync.model.findings import did_you_mean
from gitsync.model.version import VERSION


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message, f"see `{self.prog} --help`", rule="usage")


def overview() -> argparse.ArgumentParser:
    lines = "\n".join(f"  {command.name:10}{command.help}" for command in COMMANDS.values())
    parser = _Parser(
        "gitsync",
        usage="gitsync COMMAND [FLAGS]",
        description="Sync OpenShift node tuning from Git, and know which nodes a change will hit.\n\n"
        f"commands:\n{lines}",
        epilog="`gitsync COMMAND --help` lists its flags.\n"
        "Exit codes: 0 fine, 1 diff found changes, 2 any error.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"gitsync {VERSION}")
    return parser


def _parser(command: Command) -> argparse.ArgumentParser:
    parser = _Parser(
        f"gitsync {command.name}",
        usage=" ".join(filter(None, ("gitsync", command.name, command.operand, "[FLAGS]"))),
        description=command.help,
        epilog="Each flag is also a variable: --state-namespace is GITSYNC_STATE_NAMESPACE.",
        allow_abbrev=False,
    )
    if command.operand:
        count: Any = "?" if command.operand.startswith("[") else None
        parser.add_argument(
            "operand", nargs=count, metavar=command.operand.strip("[]"), help=command.operand_help
        )
    for title, members in command.groups.items():
        group = parser if title == "options" else parser.add_argument_group(title)
        for flag in members:
            names = [f"--{flag.name}", *(["-o"] if flag.name == "output" else [])]
            how: dict[str, Any] = {"metavar": flag.value, "action": "append"}
            group.add_argument(*names, help=flag.help, **(how if flag.value else {"action": "store_true"}))
    return parser


def _value(flag: Flag, given: Any, environ: Mapping[str, str]) -> Any:
    """The command line, else the variable, else the default."""
    if given is True:
        return True
    text = ",".join(given) if given and flag.name == "cluster" else given[-1] if given else None
    origin = flag.variable if text is None else f"--{flag.name}"
    if text is None:
        text = environ.get(flag.variable) or flag.default
    try:
        if not flag.value:
            return switch(text or "no")
        return None if text is None else flag.parse(text)
    except ValueError as error:
        raise InputError(f"{origin}: {error}", rule="usage") from None


def parse(argv: Sequence[str], environ: Mapping[str, str]) -> tuple[Command, argparse.Namespace]:
    """Raises SystemExit after printing help or the version."""
    name = argv[0] if argv else "--help"
    if name in ("-h", "--help", "help", "--version"):
        overview().parse_args(["--help" if name == "help" else name])
    if name not in COMMANDS:
        fix = did_you_mean(name, COMMANDS, "the command comes first; see `gitsync --help`")
        raise InputError(f"there is no command {name!r}", fix, rule="usage")
    command = COMMANDS[name]
    settings = _parser(command).parse_args(argv[1:])
    for flag in (flag for members in command.groups.values() for flag in members):
        setattr(settings, flag.attribute, _value(flag, getattr(settings, flag.attribute), environ))
    return command, settings
