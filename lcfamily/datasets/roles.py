"""Which of a table's columns are labels, which are features, and which only name the rows."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from lcfamily.datasets.cells import spelling
from lcfamily.datasets.dataset import Dataset
from lcfamily.datasets.identifiers import identifiers, may_be_measured
from lcfamily.datasets.options import Options, some
from lcfamily.datasets.table import Table
from lcfamily.datasets.targets import NAME_TARGET, rival_target, usual_target
from lcfamily.datasets.values import (
    class_labels,
    label_matrix,
    refuse_distinct,
    refuse_infinite,
    settled,
)


@dataclass(frozen=True)
class Roles:
    """The positions of the `targets`, `features`, `groups`, and columns to `keep` as written."""

    targets: list[int]
    features: list[int]
    keep: list[int]
    groups: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    @classmethod
    def choose(cls, table: Table, options: Options) -> Self:
        """The roles that the options give, then those that the file declares, then the usual."""
        keep, drop = table.positions(options.keep), table.positions(options.drop)
        if len(groups := table.positions(options.groups)) > 1:
            raise ValueError(f"{len(groups)} columns are named as groups. Use one `groups=COLUMN`.")
        empty = set() if table.is_sparse else _empty_columns(table) - {*keep}
        # An empty column without a name is only a separator too many.
        unused = {*table.unused, *(i for i in empty if not table.names[i])} - {*keep} | {*drop}
        columns = [i for i in range(len(table.names)) if i not in unused and i not in groups]
        named = table.positions(options.target)
        if options.labels:
            named = columns[-options.labels :]
        targets = named or table.targets or usual_target(table, columns)
        y = _labels(table, targets, keep)
        refuse_distinct(y, _describe(table, targets), NAME_TARGET, 0.9 if named else 0.5)

        features = sorted({*columns} - {*targets})
        notes = [f"left out column {table.title(i)} (empty)" for i in features if i in empty]
        doubts = [] if named else rival_target(table, columns)
        naming_rows = identifiers(table, features, exempt={*keep, *empty})
        for i in naming_rows:
            title = table.title(i)
            if may_be_measured(table, i):
                doubts.append(
                    f"left out column {title} as an identifier: use `keep={title}` if it is a "
                    f"feature, and else `drop={title}`"
                )
            else:
                notes.append(f"left out column {title} (an identifier)")
        features = sorted({*features} - empty - {*naming_rows})
        if not features:
            raise ValueError("no column is left as a feature. Check `drop=COLUMN` and the target.")
        notes += [f"dropped {some(map(table.title, drop))}"] * bool(drop)
        notes += [f"groups: column {table.title(i)}" for i in groups]
        return cls(targets, features, keep, groups, notes, doubts)

    def matched(self, table: Table, test: Table) -> Self:
        """The same roles in a test file: by name if both have a header, and else by position."""
        used = [*self.targets, *self.features]
        if (
            table.names == test.names
            or not all(table.names[i] for i in used)
            or not any(test.names)
        ):
            if len(table.names) != len(test.names):
                raise ValueError(
                    f"it has {len(test.names)} columns, and the training file {len(table.names)}. "
                    "Give both the same columns, labels included."
                )
            return type(self)(self.targets, self.features, self.keep)
        spelled = set(map(spelling, test.names))
        if absent := [table.title(i) for i in used if spelling(table.names[i]) not in spelled]:
            raise ValueError(f"it lacks the training file's {some(absent)}. Add those columns.")
        at = {name: i for i, name in enumerate(test.names) if test.names.count(name) == 1}
        names = table.names
        place = {i: at[names[i]] if names[i] in at else test.positions(names[i])[0] for i in used}
        roles = (self.targets, self.features, self.keep)
        targets, features, keep = ([place[i] for i in each if i in place] for each in roles)
        return type(self)(targets, features, keep)

    def apply(self, table: Table) -> Dataset:
        names = [table.names[i] or str(i) for i in self.features]
        return Dataset(
            self._features(table, names),
            _labels(table, self.targets, self.keep),
            _describe(table, self.targets),
            tuple(names) if any(table.names) else (),
            (*table.notes, *self.notes),
            groups=table.column(self.groups[0], keep=True).to_numpy() if self.groups else None,
            doubts=tuple(self.doubts),
        )

    def _features(self, table: Table, names: list[str]) -> Any:
        columns = {
            place: table.column(i, i in self.keep)
            for place, i in enumerate(self.features)
            if i in table.text
        }
        X = table.dense(self.features) if columns else table.numbers[:, self.features]
        for place in [place for place, column in columns.items() if column.dtype == float]:
            X[:, place] = columns.pop(place)
        refuse_infinite(X, table.rows, [table.title(i) for i in self.features])
        if not columns:
            return settled(X)
        numbers = pd.DataFrame(X, table.rows).drop(columns=list(columns))
        frame = pd.concat([numbers, pd.DataFrame(columns)], axis=1).sort_index(axis=1)
        repeated = pd.Index(names).duplicated()
        unique = [
            name + f" ({i})" * int(r)
            for name, i, r in zip(names, self.features, repeated, strict=True)
        ]
        return frame.set_axis(unique, axis=1).reset_index(drop=True)


def _describe(table: Table, targets: list[int]) -> str:
    if len(targets) == 1:
        return f"column {table.title(targets[0])}"
    return f"{len(targets)} columns from {table.title(targets[0])} to {table.title(targets[-1])}"


def _labels(table: Table, targets: list[int], keep: list[int]) -> Any:
    columns = [table.column(i, i in keep) for i in targets]
    if len(targets) > 1:
        names = [table.names[i] or str(i) for i in targets]
        return label_matrix(pd.concat(columns, axis=1).set_axis(names, axis=1))
    column = columns[0]
    if table.declared and column.dtype != float:  # classes declared as {1, 2, 3}
        numbers = pd.to_numeric(column.cat.categories, errors="coerce")
        if (numbers % 1 == 0).all() and numbers.is_unique:
            column = column.cat.rename_categories(numbers).astype(float)
    return class_labels(column, _describe(table, targets), NAME_TARGET)


def _empty_columns(table: Table) -> set[int]:
    empty = np.flatnonzero(np.isnan(table.numbers[:1]).all(axis=0))
    numeric = {i for i in empty.tolist() if np.isnan(table.numbers[:, i]).all()}
    return numeric | {i for i, column in table.text.items() if column.isna().all()}
