"""The settings that a tree and a forest share: which table, and how to grow."""

from collections.abc import Mapping
from typing import Annotated, Any

from engine.data.table_catalogue import TABLES, USUAL_PAIRS, load_table
from engine.data.tables import Table
from engine.errors import BadSetting
from engine.settings import About, Settings, hint, quoted

DATA = About("Data", "The table to learn from.", choices=TABLES)
MAX_DEPTH = About(
    "Maximum depth",
    "The most questions asked of any row.",
    1,
    200,
    stops=(1, 2, 3, 4, 5, 6, 8, 10, 15, 30),
)
CRITERION_LABELS = {"gini": "Gini index", "entropy": "Entropy", "accuracy": "Accuracy"}


class TableSettings(Settings):
    data: Annotated[str, DATA] = "penguins"
    target: Annotated[str, About("Target", "The column to predict; the table's last if empty.")] = ""
    two_columns: Annotated[
        bool, About("Only two columns", "Train on the two plotted columns, so that the plot shows all.")
    ] = False
    x_column: Annotated[str, About("Across", "The first of the two columns; a usual one if empty.")] = ""
    y_column: Annotated[str, About("Up", "The second of the two columns; a usual one if empty.")] = ""
    criterion: Annotated[
        str,
        About("Criterion", "How a split is scored. Regression uses squared error.", choices=CRITERION_LABELS),
    ] = "gini"
    min_split: Annotated[
        int,
        About("Rows to split", "A node with fewer rows stays a leaf.", 2, 100_000, (2, 5, 10, 20, 50, 100)),
    ] = 2
    min_leaf: Annotated[
        int,
        About("Rows a leaf", "The fewest rows on either side of a split.", 1, 100_000, (1, 2, 5, 10, 20, 50)),
    ] = 1
    surrogates: Annotated[
        bool,
        About("Surrogates", "Route a row with a missing value by a similar split, not to the larger side."),
    ] = True

    def whole_table(self) -> Table:
        return load_table(self.data, self.target, self.seed)

    def table(self) -> Table:
        """The table with only the columns that the model may use."""
        return self.whole_table().with_columns(self._pair()) if self.two_columns else self.whole_table()

    def plotted(self) -> tuple[int, int]:
        """The two columns of `table()` to plot across and up."""
        return (0, 1) if self.two_columns else self._pair()

    def _pair(self) -> tuple[int, int]:
        names = self.whole_table().names
        across, up = (self.x_column, self.y_column) if self.two_columns else ("", "")
        usual = [name for name in (*USUAL_PAIRS.get(self.data, ()), *names) if name in names]
        across = across or next(name for name in usual if name != up)
        up = up or next(name for name in usual if name != across)
        return names.index(across), names.index(up)

    def check(self) -> None:
        if not (self.target or self.x_column or self.y_column):
            return  # spares loading the table
        names = dict.fromkeys(self.whole_table().names)
        for setting, name in (("x_column", self.x_column), ("y_column", self.y_column)):
            if self.two_columns and name and name not in names:
                raise BadSetting(
                    setting, f"{quoted(name)} is not a column to predict from.{hint(name, names)}"
                )
        if self.two_columns and self.x_column and self.x_column == self.y_column:
            raise BadSetting("y_column", "must differ from x_column.")

    def unused(self) -> set[str]:
        unused = set() if self.two_columns else {"x_column", "y_column"}
        return unused | ({"criterion"} if self.whole_table().regression else set())

    def offers(self) -> Mapping[str, Mapping[Any, str]]:
        usual, names = load_table(self.data), self.whole_table().names
        across = {name: name for name in names if name != self.y_column}
        up = {name: name for name in names if name != self.x_column}
        return {
            "target": {"": usual.target.name} | {name: name for name in usual.names},
            "x_column": {"": "Automatic"} | across,
            "y_column": {"": "Automatic"} | up,
        }
