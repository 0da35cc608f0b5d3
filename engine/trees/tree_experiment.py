"""The `tree` experiment: grow one decision tree, prune it, and score it on held-out rows."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from engine.data.tables import Table
from engine.experiment import Context, Experiment, Result
from engine.settings import About
from engine.trees.error_curves import mean_error
from engine.trees.grow import grow_tree
from engine.trees.partition import Plane
from engine.trees.pruning import PruningPath, prune, pruning_path
from engine.trees.settings import MAX_DEPTH, TableSettings
from engine.trees.tree import Growth, Tree

LOOK_AHEAD_DEPTH = 15


class TreeSettings(TableSettings):
    experiment: ClassVar[str] = "tree"

    max_depth: Annotated[int, MAX_DEPTH] = 3
    pruning: Annotated[
        float,
        About(
            "Pruning",
            "A branch stays only if each leaf that it adds removes more than this share of the root's error.",
            0,
            1,
            stops=(0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2),
        ),
    ] = 0.0
    test_share: Annotated[
        float,
        About(
            "Held-out share",
            "The share of rows kept from training, to measure on. 0 trains on all.",
            0,
            0.9,
            stops=(0, 0.1, 0.25, 0.5, 0.75),
        ),
    ] = 0.25

    def cost(self) -> float:
        return 0.05 + 2e-6 * self.table().x.size


@dataclass(frozen=True)
class TreeResult(Result):
    """The three trees share their node numbers."""

    train: Table
    test: Table  # has no rows if `test_share` is 0
    tree: Tree  # the model
    unpruned: Tree  # before pruning
    deep: Tree  # grown on past `max_depth`, to show what more depth would do
    path: PruningPath  # of `unpruned`
    plane: Plane


def run(settings: TreeSettings, context: Context) -> TreeResult:
    table = settings.table()
    train, test = table.hold_out(settings.test_share, settings.seed)
    depth = max(settings.max_depth, LOOK_AHEAD_DEPTH)
    growth = Growth(settings.criterion, depth, settings.min_split, settings.min_leaf, settings.surrogates)
    deep = grow_tree(train, growth, progress=context.part(0, 0.9).progress)

    context.progress(0.9, "Pruning")
    unpruned = deep.to_depth(settings.max_depth)  # growth is greedy, so this equals stopping there
    path = pruning_path(unpruned)
    tree = prune(unpruned, path, settings.pruning)
    plane = Plane.of(table, settings.plotted())
    return TreeResult(_metrics(tree, train, test), train, test, tree, unpruned, deep, path, plane)


def _metrics(tree: Tree, train: Table, test: Table) -> dict[str, Any]:
    leaves = tree.leaves()
    shape = {"leaves": len(leaves), "depth": int(tree.depth[leaves].max())}
    fitted, held_out = mean_error(tree, train), mean_error(tree, test) if len(test) else None
    if tree.regression:
        return shape | {"error": held_out, "train_error": fitted}
    return shape | {"accuracy": None if held_out is None else 1 - held_out, "train_accuracy": 1 - fitted}


EXPERIMENT = Experiment(TreeSettings, run, uses_torch=False)
