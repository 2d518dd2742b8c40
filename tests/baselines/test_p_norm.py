import torch
from torch.testing import assert_close

from baselines.p_norm import PNorm
from lam import Taxonomy


def test_logits_are_centred_and_divided_by_their_norm_whatever_a_row_s_scale(draw):
    taxonomy = Taxonomy.flat(8)
    (scores,), leaves = draw(taxonomy, 200)
    method = PNorm(taxonomy, 0.1)
    method.fit([scores], leaves)
    centred = scores - scores.mean(1, keepdim=True)
    expected = centred / centred.norm(method.p, 1, keepdim=True)
    assert_close(method.logits([torch.logspace(-1, 0.5, 200)[:, None] * (scores + 3)]), expected)
