"""Findings: what is wrong with a run, in plain words. Each rule is a function of the evidence."""

from gmp_tui.analysis.evidence import Evidence
from gmp_tui.analysis.findings import blocking, collector, machine, queues
from gmp_tui.analysis.findings.base import Finding

__all__ = ["Finding", "findings"]

# Causes come before what they tend to cause.
_RULES = (
    blocking.deadlock,
    blocking.panic,
    blocking.leak,
    collector.delayed_pause,
    machine.throttling,
    machine.busy_cores,
    collector.long_pause,
    collector.gc_pressure,
    blocking.lock_convoy,
    blocking.channel_backlog,
    queues.starvation,
    queues.queue_build_up,
    queues.dropped_arrivals,
    machine.thread_growth,
    machine.remote_memory,
    queues.short_sleeps,
    blocking.unfinished_requests,
)


def findings(evidence: Evidence) -> list[Finding]:
    """None for a healthy run."""
    return [finding for rule in _RULES if (finding := rule(evidence))]
