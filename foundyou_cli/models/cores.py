"""How much of the processor this process may use."""

from functools import cache


@cache
def usable_cores() -> int:
    """Within its affinity and its container's quota: threads beyond those only take turns."""
    from loky import cpu_count

    return int(cpu_count())
