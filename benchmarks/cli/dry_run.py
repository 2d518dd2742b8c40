"""`lam reproduce --dry-run`: the work that a run would do, its downloads, and its time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.console import Console
from rich.table import Column, Table

from benchmarks.cli.forecast import Forecast
from benchmarks.config.options import DataOptions, Options
from benchmarks.config.profile import Profile, load_profile
from benchmarks.data import Source, describe, is_present
from benchmarks.execution.cache import Cache
from benchmarks.execution.hardware import device_name, resolve_device
from benchmarks.execution.pool import Inline
from benchmarks.execution.scheduler import Scheduler
from benchmarks.experiments import Experiment, ProfileSearch
from benchmarks.experiments.bench import Bench
from benchmarks.experiments.run import select
from benchmarks.models.trunks import is_pretrained
from benchmarks.models.weights import find_weights
from benchmarks.units.sweeps import Features, Sweep
from benchmarks.units.tasks import Task, dataset_of, recipe_name, resolve_tasks
from benchmarks.units.trial import Trial
from benchmarks.units.unit import Unit, ancestry
from lam.methods.layerwise import LAM
from lam.training.threads import limit_threads

MARGIN = 1.5


def dry_run(only: Sequence[str], options: Options) -> None:
    """Print what `reproduce` would do. Nothing is downloaded, and no unit is cached."""
    experiments, profile = select(only), load_profile(options.profile, options.changes)
    # The cluster's GPUs cannot be timed from here.
    device = resolve_device("auto" if options.slurm else options.device)
    tasks, absent = _tasks(experiments, profile, options.data)
    scheduler = Scheduler(Cache(options.data.cache_dir), Inline(device), profile.checkpoint_every)
    forecast = Forecast(device, absent)
    console = Console(markup=False, highlight=False, soft_wrap=True)
    for line in dict.fromkeys(_downloads(tasks, absent, options.data)) or ["Nothing to download."]:
        console.print(line)

    bench = Bench(profile, tasks, scheduler)
    known = ancestry(_known(experiments, bench))
    later = set(ancestry(_later_rounds(experiments, bench))) - set(known)
    groups: dict[tuple[str, str], list[Unit]] = defaultdict(list)
    for unit in [*known, *later]:
        kind = "Figure 6's later rounds" if unit in later else _kind(unit)
        groups[unit.source.name, kind].append(unit)
    missing = set(scheduler.missing([*known, *later]))

    # Until the first seed has chosen, nobody knows which settings the others will train.
    worst = missing
    if profile.tune_once and any(unit.seed == 0 for unit in missing - later):
        untuned = Bench(profile.model_copy(update={"tune_once": False}), tasks, scheduler)
        worst = set(
            scheduler.missing([*_known(experiments, untuned), *_later_rounds(experiments, untuned)])
        )
    with limit_threads(1):
        seconds = {unit: forecast.seconds(unit) for unit in missing | worst}

    numbers = (Column(name, justify="right") for name in ("Units", "Cached", "Time left"))
    table = Table("Data set", "Work", *numbers, box=None)
    for names, units in [*sorted(groups.items()), (("All", ""), [*known, *later])]:
        left = [seconds[unit] for unit in units if unit in missing]
        table.add_row(*names, f"{len(units):,}", f"{len(units) - len(left):,}", _span(sum(left)))
    console.print("", table, "")
    if absent:
        console.print("Data that is not on disk is counted at its full published size.")
    if later:
        console.print("Figure 6's later rounds depend on results, so they never count as cached.")
    console.print(
        f"At most {_span(MARGIN * sum(seconds[unit] for unit in worst))} with one job on "
        f"{device_name(forecast.device)}, from a few timed steps and a margin of {MARGIN:g}×"
        + (", if later seeds had to try every setting." if worst != missing else ".")
    )
    console.print("That leaves out downloads, decoding photos, any queue, and drawing the report.")


def _tasks(
    experiments: Sequence[Experiment], profile: Profile, options: DataOptions
) -> tuple[dict[str, Task], set[Source]]:
    """The tasks as a run would have them after its downloads, and the stand-ins among their
    sources that hold the place of data still to come."""
    names = dict.fromkeys(name for experiment in experiments for name in experiment.tasks)
    options = replace(options, birds=dataset_of("birds", profile, options))
    # On stand-ins and the smoke profile's recipes, resolving fetches nothing.
    offline = {"stand_ins": "always", "recipes": profile.recipes | load_profile("smoke").recipes}
    tasks, absent = resolve_tasks(names, profile.model_copy(update=offline), options), set()
    for name, task in tasks.items():
        source, recipe = task.source, profile.recipes[recipe_name(name)]
        if profile.stand_ins == "always" or not source.stand_in:
            tasks[name] = Task(source, recipe)
        elif is_present(source.name, options.data_dir):
            tasks[name] = Task(replace(source, stand_in=False), recipe)
        elif _is_fetched(source.name, options) or profile.stand_ins == "never":
            tasks[name] = Task(source, recipe)
            absent.add(source)
        else:
            tasks[name] = replace(task, missing="it is not on disk, and would not be downloaded")
    return tasks, absent


def _is_fetched(dataset: str, options: DataOptions) -> bool:
    return options.download and dataset != "aves"


def _downloads(tasks: dict[str, Task], absent: set[Source], options: DataOptions) -> Iterator[str]:
    for task in tasks.values():
        name, trunk = task.source.name, task.recipe.trunk
        if task.missing:
            yield f"Would use a stand-in for {name}: {task.missing}."
        elif task.source in absent and _is_fetched(name, options):
            yield f"Would download {name}. {describe(name)}"
        elif task.source in absent:
            yield f"Needs `lam data fetch {name}` first. {describe(name)}"
        if trunk and is_pretrained(trunk) and not find_weights(trunk):
            yield f"Would download the weights timm/{trunk} from the Hugging Face Hub."


def _known(experiments: Sequence[Experiment], bench: Bench) -> Iterator[Unit]:
    for experiment in experiments:
        yield from bench.units(list(experiment.entries(bench)))
        yield from experiment.units(bench)


def _later_rounds(experiments: Sequence[Experiment], bench: Bench) -> Iterator[Unit]:
    """Units like those of the per-class search, with made-up costs that differ by round."""
    if any(isinstance(experiment, ProfileSearch) for experiment in experiments):
        classes, rounds = bench.data("birds").taxonomy.n_leaves, bench.profile.search_rounds
        for seed in bench.seeds:
            for index in range(rounds):
                alpha = tuple(
                    (index + leaf / classes + 1) / (rounds + 1) for leaf in range(classes)
                )
                yield bench.plan("birds", seed).trial(LAM, alpha, leaves_only=True)


def _kind(unit: Unit) -> str:
    if isinstance(unit, Sweep):
        model = unit.trunk.partition(".")[0] or ("MLP" if unit.hidden else "linear")
        return f"train {model}: {unit.objective.name}"
    if isinstance(unit, Features):
        return f"features of {unit.trunk}"
    return "fit rules and predict" if isinstance(unit, Trial) else "compare with the LP"


def _span(seconds: float) -> str:
    for name, length in ("days", 86_400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f} {name}"
    return f"{seconds:.1f} s"
