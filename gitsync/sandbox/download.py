"""A script that unpacks one conda-forge package.

`download.py NAME VERSION alone|linked FOLDER HOME` fills FOLDER/prefix with files that work once that is
renamed to HOME. `linked` adds the packages that it depends on.

It is a process of its own because py-rattler's threads can crash or hang an interpreter as it exits.
"""

import asyncio
import os
import sys
from pathlib import Path


async def _unpack(name: str, version: str, linked: bool, folder: Path, home: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"{name}=={version}"],
        gateway=rattler.Gateway(cache_dir=folder / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        [record for record in records if linked or record.name.normalized == name],
        folder / "prefix",
        alternative_target_prefix=home,
        cache_dir=folder / "packages",
        show_progress=False,
    )


if __name__ == "__main__":
    try:
        name, version, extent, folder, home = sys.argv[1:]
        asyncio.run(_unpack(name, version, extent == "linked", Path(folder), Path(home)))
    except Exception as error:
        os.write(2, str(error).encode())
        os._exit(1)
    os._exit(0)
