"""The layer with half the products gives what the plain one does."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from affectmap.extractors.xvector.winograd import three_tap_affine
from affectmap.graph import Graph, open_session


@given(gap=st.integers(1, 5), count=st.integers(1, 50), width=st.integers(1, 9))
def test_any_length_and_gap_give_the_spliced_product(gap, count, width):
    random, graph = np.random.default_rng(count), Graph()
    frames, weight, bias = (
        random.standard_normal(shape, np.float32) for shape in ((count + 2 * gap, width), (5, 3 * width), 5)
    )
    session = open_session(graph.serialised(three_tap_affine(graph, graph.input("frames", 2), weight, bias, gap)))
    spliced = np.hstack([frames[tap * gap :][:count] for tap in range(3)])
    np.testing.assert_allclose(session.run(None, {"frames": frames})[0], spliced @ weight.T + bias, atol=1e-4)
