"""Turns options into a run: its profile, each task's data and recipe, and where its units go."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from benchmarks.config.options import Options
from benchmarks.config.profile import Profile, load_profile
from benchmarks.data import OwnScores, OwnTable, Source, how_to_get, is_present, load, obtain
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
from lam.methods.guarantee import check_groups

# Each makes sure of what it is asked for, and says why if it cannot.
GetData = Callable[[list[Reader]], dict[str, str]]
GetWeights = Callable[[str], str | None]


def perform(
    experiments: Sequence[Experiment], options: Options, own: Mapping[str, Reader] = {}
) -> Run:
    """Fetch what the experiments need, and measure them. `own` is the user's data, by task."""

    def get_data(readers: list[Reader]) -> dict[str, str]:
        check_writable(options.cache_dir, "--cache-dir")
        return obtain(readers, options.data_dir, options.download)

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
    experiments = [each for each in experiments if not options.skips or each.id not in profile.skip]
    names = [name for each in experiments for name in each.tasks]
    names = [name for name in names if name in own or name in (profile.tasks or names)]
    experiments = [each for each in experiments if not each.tasks or {*names} & {*each.tasks}]
    if not experiments:
        raise InputError(f"the {profile.name} profile runs only on {', '.join(profile.tasks)}")
    sources = {name: _source(name, profile, options, own.get(name)) for name in names}
    is_real = profile.stand_ins != "always"
    readers = {name: source.own or built_in(source.name) for name, source in sources.items()}
    wanted = [each for each in readers.values() if each.downloads or each.stand_in]
    absent, tasks = get_data([each for each in wanted if is_real or not each.stand_in]), {}
    for name, source in sources.items():
        missing = absent.get(source.name, "")
        if missing and not source.own:
            missing += f". {how_to_get(source.name)}"
        if readers[name].stand_in:
            source = replace(
                source, stand_in=not is_real or not is_present(source.name, source.data_dir)
            )
        may_stand_in = readers[name].stand_in and profile.stand_ins != "never"
        if not (missing and strict):
            task = _task(name, source, profile)
            if is_pretrained(task.recipe.trunk):
                missing = get_weights(task.recipe.trunk) or missing
        if missing and may_stand_in:
            task = _task(name, replace(source, stand_in=True), smoke)
        elif missing and strict:
            hint = " Or use --birds cub." if source.name == "aves" else ""
            raise InputError(f"the {profile.name} profile needs {source.name}: {missing}{hint}")
        if profile.accuracy and not missing:
            _check_guarantee(task.source, profile.accuracy)
        tasks[name] = replace(task, missing=missing)
    scheduler = Scheduler(Cache(options.cache_dir), executor, profile.checkpoint_every)
    changes = options.changes if profile != load_profile(profile.name) else ()
    return Run(experiments, profile, changes, tasks, scheduler)


def _source(task: str, profile: Profile, options: Options, own: Reader | None) -> Source:
    """`covertype-linear` is `covertype` with another recipe."""
    if options.birds not in (None, "aves", "cub"):
        raise InputError(f"--birds must be aves or cub, not {options.birds!r}")
    name = task if own else task.removesuffix("-linear")
    if name == "birds" and not own:
        on_disk = "aves" if is_present("aves", options.data_dir) else "cub"
        name = options.birds or profile.birds or on_disk
    if isinstance(own, OwnTable):
        own = replace(own, accuracy=profile.accuracy)
    return Source(
        name,
        options.data_dir,
        options.cache_dir,
        all_species=profile.all_species,
        max_rows=None if isinstance(own, OwnScores) else profile.max_rows,
        own=own,
    )


def _task(name: str, source: Source, profile: Profile) -> Task:
    """Data without a recipe of its own takes that of its kind."""
    recipe_name = "birds" if name in ("aves", "cub") else name
    if source.own or recipe_name not in profile.recipes:
        recipe_name = load(source).kind
    recipe = profile.recipes["table" if recipe_name == "scores" else recipe_name]
    if not recipe.trunk:
        return Task(source, recipe_name, recipe)
    trunk = full_name(recipe.trunk)
    source = replace(source, pixels=side_of(trunk, profile.pixels or recipe.pixels))
    return Task(source, recipe_name, recipe.model_copy(update={"trunk": trunk}))


def _check_guarantee(source: Source, accuracy: float) -> None:
    """Refuse once, and before any training, what every rule would refuse after it."""
    for fold in range(load(source).folds if load(source).grouped else 0):
        groups = load(replace(source, fold=fold)).validation.groups
        try:
            check_groups(len(groups.unique()), accuracy)
        except ValueError as error:
            raise InputError(f"{source.name}: {error}") from error


def _executor(options: Options) -> Executor:
    if options.slurm:
        from benchmarks.execution.slurm import Slurm

        return Slurm(options.slurm, options.device, options.jobs, options.out)
    devices = worker_devices(resolve_device(options.device), options.jobs)
    return Pool(devices) if len(devices) > 1 else Inline(devices[0])
