"""Why a run went as it did: where the time went, and what is wrong."""

import dataclasses
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from gmp_tui.analysis.evidence import Evidence
from gmp_tui.analysis.findings import Finding, findings
from gmp_tui.analysis.paths.history import History
from gmp_tui.analysis.paths.service import Service
from gmp_tui.analysis.recording import Cancelled, Notice, Recording
from gmp_tui.analysis.totals import Totals
from gmp_tui.model.result import Result
from gmp_tui.model.stream import Rows
from gmp_tui.model.time_splits import Audit, Part, Sample, Split


@dataclass(frozen=True)
class Why:
    result: Result
    audit: Audit
    findings: list[Finding]
    service: Service = dataclasses.field(compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The object that `gmp-tui why --json` prints."""
        audit = self.audit
        return {
            "outcome": self.result.outcome,
            "message": self.result.message,
            "elapsed_ns": self.result.elapsed_ns,
            "findings": [dataclasses.asdict(finding) for finding in self.findings],
            "goroutines": _split(audit.goroutines),
            "functions": {name: _split(split) for name, split in audit.functions.items()},
            "spans": {
                name: {
                    "all": _split(span.every),
                    "slowest_percent": _split(span.slowest_percent),
                    "slowest": _sample(span.slowest),
                }
                for name, span in audit.spans.items()
            },
            "goroutine": audit.goroutine and _sample(audit.goroutine),
            **self.service.to_dict(),
        }


def _split(split: Split) -> dict[str, Any]:
    parts = {part.name.lower(): split.parts.get(part) for part in Part}
    return {"count": split.count, "total_ns": split.total_ns, "parts": parts}


def _sample(sample: Sample) -> dict[str, Any]:
    wait = None
    if sample.wait is not None:
        part = sample.wait.name.lower()
        wait = {"part": part, "start_ns": sample.wait_start_ns, "ns": sample.wait_ns}
    identity = {"goid": sample.goid or None, "start_ns": sample.start_ns, "ended": sample.has_ended}
    return identity | _split(sample.split) | {"longest_wait": wait}


class Diagnosis:
    """Give it each batch of a recording's events, and then finish it."""

    def __init__(self, recording: Recording, goid: int = 0, cancelled: Cancelled = bool) -> None:
        self._recording = recording
        self.history, self.totals = History(recording), Totals(recording, goid, cancelled)

    def take_in(self, rows: Rows) -> None:
        self.history.take_in(rows)
        self.totals.take_in(rows)

    def finish(self, rest: Iterable[Rows]) -> Why:
        recording, history, totals = self._recording, self.history, self.totals
        with ThreadPoolExecutor(1) as worker:
            worker.submit(history.claim_memory)
            result = recording.result()
        totals.expect(result)
        for rows in rest:
            self.take_in(rows)
        audit, service = totals.close().audit(), Service(recording, history.close())
        found = findings(Evidence(recording, result, audit, totals, service))
        return Why(result, audit, found, service)


def diagnose(
    recording: Recording, goid: int = 0, cancelled: Cancelled = bool, on_compile: Notice = None
) -> Why:
    """Up to its present step. Cancelling raises InterruptedError."""
    diagnosis = Diagnosis(recording, goid, cancelled)
    diagnosis.totals.compile_if_long(on_compile)
    return diagnosis.finish(recording.events_so_far())
