"""What the commands that compare methods share: their options, running and reporting."""

import argparse
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from lcfamily import report
from lcfamily.cli import _options
from lcfamily.cli._methods import add_method_options, read_methods
from lcfamily.datasets import Dataset, embedded_datasets
from lcfamily.report.document import Options
from lcfamily.report.saving import claim
from lcfamily.study import StudyWarning
from lcfamily.study.preparation import SCALINGS

STORE = "folds.sqlite"
_CONNECT_SECONDS = 10


def add_study_options(command: argparse.ArgumentParser, tuned: bool = True) -> None:
    command.add_argument("files", nargs="*", metavar="FILE", help="(default: five embedded sets)")
    add_method_options(command, tuned)
    add = command.add_argument_group("protocol").add_argument
    add("--cv", type=int, default=5, metavar="FOLDS", help="(default: 5)")
    add("--repeats", type=int, default=1, metavar="N", help="of the folds, or seeds with --test")
    add(
        "--scoring",
        action="append",
        metavar="NAME",
        help="accuracy (default), balanced_accuracy, f1, auc or another scikit-learn scorer",
    )
    add("--prepare", choices=[*SCALINGS, "none"], default="standard", help="(default: standard)")
    add("--seed", type=int, default=0, help="of the folds and the methods (default: 0)")
    add = command.add_argument_group("running").add_argument
    add_running_options(add)
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add = command.add_argument_group("report").add_argument
    add_report_options(add, tested=tuned)
    _options.add_data_options(command, several=True)


def folder(text: str) -> Path:
    """A shell leaves the ~ in --out=~/report as it is."""
    return Path(text).expanduser()


def add_running_options(add: Callable) -> None:
    add("--jobs", type=int, default=-1, metavar="N", help="processes (default: one a core)")
    add("--store", type=Path, metavar="FILE", help=f"keeps finished folds (default: DIR/{STORE})")


def add_report_options(add: Callable, tested: bool = True) -> None:
    add("--out", type=folder, metavar="DIR", help="write a report with LaTeX tables and figures")
    if tested:
        add("--control", metavar="METHOD", help="test the others against it (default: the first)")
        add("--alpha", type=float, help="the level of the tests (default: 0.05)")
        add("--margin", type=float, help="a gain too small to matter, such as 0.01: test for that")


def report_options(arguments: argparse.Namespace, methods: Iterable[str]) -> dict[str, Any]:
    """The checked options of `lcfamily.report`. The control may be in any letter case."""
    names = pd.Index(list(methods))
    options = {name: getattr(arguments, name, None) for name in ("control", "alpha", "margin")}
    if (control := options["control"]) is not None and control not in names:
        options["control"] = {name.lower(): name for name in names}.get(control.lower(), control)
    Options(**options).control_among(names)
    return options


def show(result: Any, out: Path | None, options: dict[str, Any]) -> None:
    """Print the result before it is saved, so that a failure to save loses nothing."""
    print(report.text(result, **options), flush=True)
    if out:
        print(f"\nThe report is {report.write_report(result, out, **options)}")


@contextmanager
def noting() -> Iterator[None]:
    """Print a study's warnings as notes, but not its summary, which the report repeats."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", StudyWarning)
        warnings.filterwarnings("ignore", "Of the folds", StudyWarning)
        warnings.showwarning = lambda message, *_, **__: print(f"Note: {message}", flush=True)
        yield


def run_study(arguments: argparse.Namespace, experiment: Callable, title: str, **own: Any) -> int:
    """Run the experiment, and print and save its report of this `title`.

    The status is 1 if a fold failed.
    """
    methods, grids = read_methods(arguments)
    options = report_options(arguments, methods)
    if hasattr(arguments, "inner_cv"):
        own |= {"param_grids": grids, "inner_cv": arguments.inner_cv}
    datasets = _datasets(arguments)
    if arguments.out:
        claim(arguments.out, title)
    cluster = _cluster(arguments.scheduler) if arguments.scheduler else nullcontext()
    with cluster, noting():
        result = experiment(
            methods,
            datasets,
            **own,
            cv=arguments.cv,
            repeats=arguments.repeats,
            scoring=arguments.scoring or "accuracy",
            prepare=None if arguments.prepare == "none" else arguments.prepare,
            random_state=arguments.seed,
            n_jobs=arguments.jobs,
            store=arguments.store or (arguments.out and arguments.out / STORE),
        )
    print()
    show(result, arguments.out, options)
    return int(len(result.failures) > 0)


def _datasets(arguments: argparse.Namespace) -> dict[str, Dataset]:
    datasets = _options.read_datasets(arguments.files, arguments) or {
        name: Dataset(X, y) for name, (X, y) in embedded_datasets().items()
    }
    for name, data in datasets.items():
        print(f"{name}: {data.describe()}", flush=True)
    return datasets


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError("--scheduler needs Dask: pip install 'lcfamily[dask]'.") from error

    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise OSError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler` "
            "and give the address that it prints, or leave out --scheduler."
        ) from error
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}.", flush=True)
            client.wait_for_workers(1)
        with joblib.parallel_config(backend="dask"):
            yield
