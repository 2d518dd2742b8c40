"""Turns options into a run: its profile, each task's data and recipe, and where its units go."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from benchmarks.config.options import Options
from benchmarks.config.profile import Profile, load_profile
from benchmarks.data import Source, how_to_get, is_present, obtain
from benchmarks.data.catalog import built_in
from benchmarks.data.reader import Reader
from benchmarks.errors import InputError, check_writable
from benchmarks.execution.cache import Cache
from benchmarks.execution.hardware import resolve_device, worker_devices
from benchmarks.execution.pool import Executor, Inline, Pool
from benchmarks.execution.scheduler import Scheduler
from benchmarks.experiments import Experiment
from benchmarks.experiments.run import Run
from benchmarks.models.pretrained import full_name, is_pretrained, side_of
from benchmarks.models.weights import obtain_weights
from benchmarks.units.task import Task

# Each makes sure of what it is asked for, and says why if it cannot.
GetData = Callable[[list[str]], dict[str, str]]
GetWeights = Callable[[str], str | None]


def perform(
    experiments: Sequence[Experiment], options: Options, own: Mapping[str, Reader] = {}
) -> Run:
    """Fetch what the experiments need, and measure them. `own` is the user's data, by task."""

    def get_data(names: list[str]) -> dict[str, str]:
        check_writable(options.cache_dir, "--cache-dir")
        return obtain(names, options.data_dir, options.download)

    with closing(_executor(options)) as executor:
        run = new_run(experiments, options, own, executor, get_data, obtain_weights)
        run.measure()
    return run


def new_run(
    experiments: Sequence[Experiment],
    options: Options,
    own: Mapping[str, Reader],
    executor: Executor,
    get_data: GetData,
    get_weights: GetWeights,
    strict: bool = True,
) -> Run:
    """Unless `strict`, data that the profile needs may be absent: a stand-in gives its shape."""
    methods = [method for experiment in experiments for method in experiment.methods]
    profile = load_profile(options.profile, options.changes, methods)
    # Made for stand-ins, and in need of no weights.
    smoke = load_profile("smoke", [each for each in options.changes if ".grids" in each], methods)
    wanted = {
        name for each in experiments for name in each.tasks if name in (profile.tasks or each.tasks)
    }
    names = [name for each in experiments for name in each.tasks if name in wanted]
    experiments = [each for each in experiments if not each.tasks or wanted & {*each.tasks}]
    if not experiments:
        raise InputError(f"the {profile.name} profile runs only on {', '.join(profile.tasks)}")
    tasks = _tasks(names, profile, options, own)
    real = [task.source.name for task in tasks.values() if _may_stand_in(task.source)]
    absent = get_data([] if profile.stand_ins == "always" else sorted(set(real)))
    for name, task in tasks.items():
        dataset, trunk = task.source.name, task.recipe.trunk
        missing = f"{absent[dataset]}. {how_to_get(dataset)}" if dataset in absent else ""
        if is_pretrained(trunk) and not (missing and strict):
            missing = get_weights(trunk) or missing
        may_stand_in = dataset in real and profile.stand_ins != "never"
        if missing and strict and not may_stand_in:
            hint = " Or use --birds cub." if dataset == "aves" else ""
            raise InputError(f"the {profile.name} profile needs {dataset}: {missing}{hint}")
        if missing:
            recipe = smoke.recipes[task.recipe_name] if may_stand_in else task.recipe
            task = replace(task, recipe=recipe, missing=missing)
        if dataset in real:
            is_real = profile.stand_ins != "always" and is_present(dataset, options.data_dir)
            task = replace(task, source=replace(task.source, stand_in=bool(missing) or not is_real))
        tasks[name] = task
    scheduler = Scheduler(Cache(options.cache_dir), executor, profile.checkpoint_every)
    changes = options.changes if profile != load_profile(profile.name) else ()
    return Run(experiments, profile, changes, tasks, scheduler)


def _tasks(
    names: Iterable[str], profile: Profile, options: Options, own: Mapping[str, Reader]
) -> dict[str, Task]:
    """Each task on its real data. `covertype-linear` is `covertype` with another recipe."""
    if options.birds not in (None, "aves", "cub"):
        raise InputError(f"--birds must be aves or cub, not {options.birds!r}")
    on_disk = "aves" if is_present("aves", options.data_dir) else "cub"
    birds, tasks = options.birds or profile.birds or on_disk, {}
    for name in names:
        recipe_name = "birds" if name in ("aves", "cub") else name
        recipe = profile.recipes[recipe_name]
        trunk = full_name(recipe.trunk)
        source = Source(
            birds if name == "birds" else name.removesuffix("-linear"),
            options.data_dir,
            options.cache_dir,
            pixels=side_of(trunk, profile.pixels or recipe.pixels),
            all_species=profile.all_species,
            max_rows=profile.max_rows,
            own=own.get(name),
        )
        tasks[name] = Task(source, recipe_name, recipe.model_copy(update={"trunk": trunk}))
    return tasks


def _may_stand_in(source: Source) -> bool:
    return not source.own and built_in(source.name).stand_in is not None


def _executor(options: Options) -> Executor:
    if options.slurm:
        from benchmarks.execution.slurm import Slurm

        return Slurm(options.slurm, options.device, options.jobs, options.out)
    devices = worker_devices(resolve_device(options.device), options.jobs)
    return Pool(devices) if len(devices) > 1 else Inline(devices[0])
