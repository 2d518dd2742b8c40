"""What every experiment declares."""

from collections.abc import Iterable

from benchmarks.experiments.bench import Bench, Entry
from benchmarks.scoring.records import Findings
from benchmarks.units.unit import Unit


class Experiment:
    """The work behind one figure. Most only list their entries, and the metrics to record.

    Attributes:
        caption: What the figure shows. It states no result.
        metrics: Recorded for each entry, beside the headline ones.
    """

    id: str
    title: str
    caption: str
    tasks: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()

    def entries(self, bench: Bench) -> Iterable[Entry]:
        return ()

    def units(self, bench: Bench) -> Iterable[Unit]:
        """Any other units that are known before the run, so can share the pool with the rest."""
        return ()

    def measure(self, bench: Bench, findings: Findings) -> None:
        for entry in self.entries(bench):
            findings.add_entry(bench, entry, self.metrics)
