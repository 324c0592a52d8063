"""cgroup CPU bandwidth: each period grants a quota, and unused time is not carried over.

Linux hands the quota to CPUs in 5 ms slices. Here all running threads drain one pool exactly.
"""

from gmp_tui.kernel.base.agenda import QUOTA_SLOT, cancel, post
from gmp_tui.kernel.base.state import World


def settle_quota(w: World) -> None:
    """Charge the time since the last call, and begin a new period if one is due."""
    quota = w.hardware.quota
    if w.hardware.running:
        quota.left -= w.hardware.running * (w.now - quota.settled)
    quota.settled = w.now
    if w.now >= quota.period_end:
        quota.left = quota.per_period + min(quota.left, 0)
        quota.period_end = (w.now // quota.period + 1) * quota.period


def arm_quota(w: World) -> None:
    """Ask to be called when the quota runs out or the period ends."""
    quota = w.hardware.quota
    if quota.throttled:
        post(w, QUOTA_SLOT, quota.period_end)
    elif quota.per_period and w.hardware.running:
        lasts = (max(quota.left, 0) + w.hardware.running - 1) // w.hardware.running
        post(w, QUOTA_SLOT, min(w.now + lasts, quota.period_end))
    else:
        cancel(w, QUOTA_SLOT)


def count_running(w: World, change: int, extra_ns: int) -> None:
    """One of our threads takes or leaves a core, having used `extra_ns` beyond its time there."""
    limited = w.hardware.quota.per_period != 0
    if limited:
        settle_quota(w)
        w.hardware.quota.left -= extra_ns
    w.hardware.running += change
    if limited:
        arm_quota(w)


def set_quota(w: World, per_period: int, period: int) -> None:
    """As in Linux, a new limit begins with a full quota."""
    quota = w.hardware.quota
    if (per_period, period) != (quota.per_period, quota.period):
        quota.per_period = quota.left = per_period
        quota.period = period
        quota.settled = w.now
        quota.period_end = (w.now // period + 1) * period
