"""How much memory one level's tables may take."""

import os
import resource
from dataclasses import dataclass
from functools import cache
from pathlib import Path

# The rest is for the interpreter, the samples, and a second level that is trained at the same time.
_SHARE = 0.5


@dataclass(frozen=True, order=True)
class Allowance:
    size: float  # in bytes
    source: str


def memory_allowance() -> Allowance:
    """The least of what the computer, the process's control groups and its `ulimit` allow."""
    found = [Allowance(_SHARE * os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), "half of the memory")]
    found += [Allowance(_SHARE * limit, "half of the container's or job's memory") for limit in cgroup_limits()]
    for kind, flag in ((resource.RLIMIT_AS, "-v"), (resource.RLIMIT_DATA, "-d")):
        limit = resource.getrlimit(kind)[0]
        if limit != resource.RLIM_INFINITY:
            found.append(Allowance(_SHARE * limit, f"half of ulimit {flag}"))
            if kind == resource.RLIMIT_AS:
                found.append(Allowance(max(limit - _mapped(), 0), "what is left under ulimit -v"))
    return min(found)


def _mapped() -> int:
    """The address space in use. Libraries and threads can take over half of a small limit."""
    import psutil  # `ladder --help` loads this module, and should stay quick

    return psutil.Process().memory_info().vms


@cache
def cgroup_limits(root: Path = Path("/")) -> tuple[int, ...]:
    """The memory limits of this process's control groups and of those above them, under version 1 or 2."""
    membership, mount = root / "proc/self/cgroup", root / "sys/fs/cgroup"
    if not membership.exists():
        return ()
    files = []
    for line in membership.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            if controllers == "":
                files.append(mount / folder / "memory.max")
            elif "memory" in controllers.split(","):
                files.append(mount / "memory" / folder / "memory.limit_in_bytes")
    texts = [file.read_text().strip() for file in files if os.access(file, os.R_OK)]
    return tuple(int(text) for text in texts if text != "max")
