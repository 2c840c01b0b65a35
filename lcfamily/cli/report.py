"""Print or write a saved study's report again, without fitting. Several studies are joined."""

import argparse

from lcfamily.cli._reporting import add_report_options, folder, report_options, show
from lcfamily.study import Study, load_study


def configure(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("folders", nargs="+", type=folder, metavar="FOLDER", help="what a study's --out wrote")
    add_report_options(add)


def run(arguments: argparse.Namespace) -> None:
    result, *others = results = list(map(load_study, arguments.folders))
    if others:
        if not all(isinstance(each, Study) for each in results):
            raise ValueError("Only comparisons can be joined: name one folder of another kind.")
        result = result.join(*others)
    show(result, arguments.out, report_options(arguments, result.folds["method"].unique()))
