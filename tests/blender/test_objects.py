from itertools import pairwise

from splinetools.blender.objects import ancestors
from tests.support import add_object


def test_ancestors_of_a_chain_that_is_deeper_than_pythons_stack():
    links = [add_object("Link") for _ in range(1100)]
    for child, parent in pairwise(links):
        child.parent = parent
    assert ancestors(links[0]) == links[1:]
