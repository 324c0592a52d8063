"""Latency histograms: 128 buckets to each doubling, so the middle of one is within 0.4%."""

from gmp_tui.kernel.base.state import Span

SUB_BUCKETS = 128


def record_sample(span: Span, ns: int) -> None:
    span.least = min(span.least, ns) if span.count else ns
    span.most = max(span.most, ns)
    span.count += 1
    span.total += ns
    shift = 0
    while ns >> shift >= 32 * SUB_BUCKETS:
        shift += 4
    while ns >> shift >= 2 * SUB_BUCKETS:
        shift += 1
    span.buckets[shift * SUB_BUCKETS + (ns >> shift)] += 1


def bucket_range(bucket: int) -> tuple[int, int]:
    """The least and the greatest sample that a bucket holds."""
    shift = max(0, bucket // SUB_BUCKETS - 1)
    least = (bucket - shift * SUB_BUCKETS) << shift
    return least, least + (1 << shift) - 1
