"""Counts occurrences: evidence that shares a task, a line or a broadcast request is one occurrence."""

from collections.abc import Callable, Hashable, Iterable, Iterator

from darwin.signals.records import Signal

# The same message sent again within this many seconds is a retry or a broadcast.
_RETRY_WINDOW = 600


def merge_occurrences(occurrences: Iterable[list[Signal]]) -> list[Signal]:
    """Return the signals oldest first, each with the `task` of its merged occurrence and without duplicates."""
    groups = list(filter(None, occurrences))
    signals = [signal for group in groups for signal in group]
    pairs = [(group[0], signal) for group in groups for signal in group[1:]]
    equivalent_tasks = {signal.task: {signal.task} for signal in signals}
    for pair in (*pairs, *_find_repeat_pairs(signals)):
        smaller, larger = sorted((equivalent_tasks[signal.task] for signal in pair), key=len)
        if smaller is not larger:
            larger |= smaller
            equivalent_tasks.update(dict.fromkeys(smaller, larger))
    first_tasks: dict[int, str] = {}
    distinct: dict[Hashable, Signal] = {}
    for signal in signals:
        task = first_tasks.setdefault(id(equivalent_tasks[signal.task]), signal.task)
        distinct.setdefault(_get_location(signal), signal.model_copy(update={"task": task}))
    return sorted(distinct.values(), key=lambda signal: (signal.time, signal.line, signal.id))


def merge_retries(signals: Iterable[Signal]) -> list[Signal]:
    """Return `signals` oldest first, with each retry or broadcast given the `task` of the original."""
    return merge_occurrences([signal] for signal in signals)


def group_signals[Key: Hashable](
    signals: Iterable[Signal], get_key: Callable[[Signal], Key]
) -> dict[Key, list[Signal]]:
    groups: dict[Key, list[Signal]] = {}
    for signal in signals:
        groups.setdefault(get_key(signal), []).append(signal)
    return groups


def group_signals_by_task(evidence: Iterable[Signal]) -> list[list[Signal]]:
    return list(group_signals(evidence, lambda signal: signal.task).values())


def _get_location(signal: Signal) -> Hashable:
    return signal.path, signal.session, signal.line


def _find_repeat_pairs(signals: list[Signal]) -> Iterator[tuple[Signal, Signal]]:
    """Yield the pairs that are on the same line, or that follow the same message within _RETRY_WINDOW."""
    latest: dict[Hashable, Signal] = {}
    for signal in sorted(signals, key=lambda signal: signal.time):
        yield latest.setdefault(_get_location(signal), signal), signal
        is_message = signal.by == "owner" and not signal.is_from_log
        if key := signal.text if is_message else signal.request:
            previous, latest[key] = latest.get(key), signal
            is_recent = previous and signal.time - previous.time <= _RETRY_WINDOW
            if previous and is_recent and (is_message or previous.session != signal.session):
                yield previous, signal
