"""The fields of an Ignition config in each version that the Machine Config Operator reads."""

from functools import cache

from gitsync.kinds.schema import ANYTHING, BOOLEAN, INTEGER, OPEN, STRING, STRINGS, fields, list_of
from gitsync.model.objects import Object

Version = tuple[int, int]
# The operator names 2.2 as its oldest, but its parser for 2.2 translates 2.0 and 2.1.
VERSIONS: dict[str, Version] = {
    f"{major}.{minor}.0": (major, minor) for major, count in ((2, 3), (3, 6)) for minor in range(count)
}
_OWNER = fields(id=INTEGER, name=STRING)


@cache
def schema_of(version: Version) -> Object:
    """What only an installation reads, such as disks, is not spelled out."""

    def since(first: Version, **properties: Object) -> dict[str, Object]:
        return properties if version >= first else {}

    def old(**properties: Object) -> dict[str, Object]:
        return properties if version < (3, 0) else {}

    resource = fields(
        source=STRING,
        compression=STRING,
        verification=fields(hash=STRING),
        **since((3, 1), httpHeaders=list_of(fields("name", name=STRING, value=STRING))),
    )
    node = {"path": STRING, "user": _OWNER, "group": _OWNER, **since((2, 2), overwrite=BOOLEAN)}
    node |= old(filesystem=STRING)
    appended = since((3, 0), append=list_of(resource)) or since((2, 2), append=BOOLEAN)
    account = {
        "name": STRING,
        "passwordHash": STRING,
        "system": BOOLEAN,
        **since((3, 2), shouldExist=BOOLEAN),
    }
    user = fields(
        **account,
        **dict.fromkeys(("gecos", "homeDir", "primaryGroup", "shell"), STRING),
        **dict.fromkeys(("noCreateHome", "noLogInit", "noUserGroup"), BOOLEAN),
        **old(create=ANYTHING),
        groups=STRINGS,
        sshAuthorizedKeys=STRINGS,
        uid=INTEGER,
    )
    unit = fields(
        "name",
        name=STRING,
        contents=STRING,
        enabled=BOOLEAN,
        mask=BOOLEAN,
        dropins=list_of(fields("name", name=STRING, contents=STRING)),
        **old(enable=BOOLEAN),
    )
    return fields(
        ignition=fields(
            version=STRING,
            config=fields(
                replace=resource, **{"merge" if version >= (3, 0) else "append": list_of(resource)}
            ),
            security=fields(tls=fields(certificateAuthorities=list_of(resource))),
            timeouts=fields(httpResponseHeaders=INTEGER, httpTotal=INTEGER),
            **since((3, 1), proxy=fields(httpProxy=STRING, httpsProxy=STRING, noProxy=STRINGS)),
        ),
        passwd=fields(users=list_of(user), groups=list_of(fields(**account, gid=INTEGER))),
        storage=fields(
            files=list_of(fields(**node, **appended, mode=INTEGER, contents=resource)),
            directories=list_of(fields(**node, mode=INTEGER)),
            links=list_of(fields("target", **node, target=STRING, hard=BOOLEAN)),
            **dict.fromkeys(("disks", "filesystems", "raid"), list_of(OPEN)),
            **since((3, 2), luks=list_of({**OPEN, "required": ["name", "device"]})),
        ),
        systemd=fields(units=list_of(unit)),
        **since((3, 3), kernelArguments=fields(shouldExist=STRINGS, shouldNotExist=STRINGS)),
        **old(networkd=fields(units=list_of(OPEN))),
    )
