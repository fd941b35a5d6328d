import math
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from splinetools.core import expr
from splinetools.core.expr import Variable, Vec, write

VALUES = {"p": 1.25, "q": -0.75, "r": 3.5}
FUNCTIONS = {**vars(math), "max": max}

leaves = some.sampled_from([*VALUES, 0.0, 1.0, -1.0, 0.5, -2.5, 1e-3])
operations = some.sampled_from(
    [
        operator.add,
        operator.sub,
        operator.mul,
        lambda a, b: a / (expr.square(b) + 1),
        lambda a, b: -a / -(2 * expr.maximum(b, 1)),
        lambda a, b: expr.where(a + 0.0137 > b, -a, abs(b)),
    ]
)
trees = some.recursive(leaves, lambda tree: some.tuples(operations, tree, tree), max_leaves=8)


def fold(tree, leaf):
    if isinstance(tree, tuple):
        return tree[0](fold(tree[1], leaf), fold(tree[2], leaf))
    return leaf(tree) if isinstance(tree, str) else tree


@settings(derandomize=True, deadline=None, max_examples=300)
@given(trees)
def test_the_text_means_what_the_formula_computes(tree):
    text, names = write(fold(tree, Variable))
    value = eval(text, FUNCTIONS, {name: VALUES[source] for source, name in names.items()})
    assert value == pytest.approx(fold(tree, VALUES.get), rel=1e-5, abs=1e-6)


def test_constants_fold_away():
    t = Vec.of(map(Variable, "xyz"))
    assert write(expr.dot(Vec(0.0, -1.0, 0.5), t))[0] == "-a+b*.5"
    assert write(expr.cross(Vec(0.0, 1.0, 0.0), t).y) == ("0", {})
    assert expr.length(Vec(3.0, 4.0, 12.0)) == 13


def test_equal_sources_share_a_name():
    assert write(np.float64(2) * Variable("p") - Variable("p") / Variable("q"))[0] == "a*2-a/b"


def test_an_expression_cannot_be_branched_on_by_mistake():
    with pytest.raises(TypeError, match="where"):
        max(Variable("p"), 1.0)
