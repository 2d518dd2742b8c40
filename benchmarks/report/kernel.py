"""Executes notebooks with papermill, all in one private kernel of this interpreter.

Starting a kernel and loading its libraries takes longer than drawing a figure.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

_CELL_SECONDS = 300


class _SharedKernel(Engine):
    """papermill's own engine would connect anew for each notebook, and never disconnect."""

    @classmethod
    def execute_managed_notebook(
        cls, nb_man: Any, kernel_name: str, host: NotebookClient, **_: Any
    ) -> None:
        client = PapermillNotebookClient(nb_man, km=host.km, timeout=_CELL_SECONDS)
        client.kc = host.kc
        client.execute()


papermill_engines.register("shared-kernel", _SharedKernel)


def execute(notebooks: dict[str, Path], folder: Path) -> dict[str, str]:
    """Run each figure's notebook in `folder`, and save it there. Returns the errors of those
    that failed, which are not saved, since a traceback names this machine's paths."""
    folder.mkdir(exist_ok=True)
    errors, host = {}, None
    with ExitStack() as running:
        for name, path in notebooks.items():
            try:
                host = host or running.enter_context(_kernel(folder))
                nbformat.write(_run(path, name, host), folder / f"{name}.ipynb")
            except papermill.PapermillExecutionError as error:
                errors[name] = f"{error.ename}: {error.evalue}"
            except (RuntimeError, TimeoutError) as error:  # The kernel died, hung or never started.
                errors[name], host = f"{type(error).__name__}: {error}", None
                running.close()
    return errors


def _run(path: Path, experiment: str, host: NotebookClient) -> nbformat.NotebookNode:
    # papermill is given no paths, since it would format the braces in them.
    notebook = papermill.execute_notebook(
        nbformat.read(path, as_version=4),
        None,
        parameters={"experiment": experiment} if experiment != path.stem else None,
        engine_name="shared-kernel",
        progress_bar=False,
        host=host,
    )
    del notebook.metadata["papermill"]  # It holds a second copy of the input.
    for cell in notebook.cells:
        if "outputs" in cell:  # A warning names the file that raised it.
            cell.outputs = [each for each in cell.outputs if each.get("name") != "stderr"]
    return notebook


@contextmanager
def _kernel(folder: Path) -> Iterator[NotebookClient]:
    """The user's kernels, IPython profile and history are neither read nor written."""
    with TemporaryDirectory() as private:
        manager = AsyncKernelManager(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(Path(private, "kernel.json")),
        )
        host = NotebookClient(nbformat.v4.new_notebook(), km=manager, shutdown_kernel="immediate")
        env = os.environ | {"IPYTHONDIR": private}
        with host.setup_kernel(cleanup_kc=True, cwd=folder, env=env, stderr=DEVNULL):
            yield host
