import pytest
import torch
from torch import nn

from engine.devices import reproducible
from engine.errors import BadSetting
from engine.transformer.attention import MASKS, attend
from engine.transformer.block import Block
from engine.transformer.decoder import Decoder, DecoderShape
from engine.transformer.positions import rotate_by_position


@pytest.fixture(autouse=True)
def seeded():
    with reproducible(0, "cpu"):
        yield


@pytest.mark.parametrize("length", [1, 7, 128])
@pytest.mark.parametrize("mask", ["causal", "none"])
def test_attention_equals_pytorchs(mask, length):
    q, k, v = torch.randn(3, 2, 4, length, 24)
    expected = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=mask == "causal")
    torch.testing.assert_close(attend(q, k, v, mask).output, expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize("mask", ["causal", "none"])
def test_a_block_equals_pytorchs_pre_norm_layer_apart_from_positions(mask):
    ours = Block(width=16, heads=4, hidden=32, rotary=False)
    theirs = nn.TransformerEncoderLayer(16, 4, 32, 0.0, "gelu", batch_first=True, norm_first=True)
    qkv = (ours.attention.query, ours.attention.key, ours.attention.value)
    theirs.self_attn.in_proj_weight.data = torch.cat([linear.weight for linear in qkv])
    theirs.self_attn.in_proj_bias.data = torch.cat([linear.bias for linear in qkv])
    theirs.self_attn.out_proj = ours.attention.mix
    theirs.linear1, _, theirs.linear2 = ours.feed_forward
    x = torch.randn(2, 9, 16)
    hidden = nn.Transformer.generate_square_subsequent_mask(9) if mask == "causal" else None
    torch.testing.assert_close(ours(x, mask)[0], theirs(x, hidden), atol=1e-5, rtol=0)


@pytest.mark.parametrize("mask", MASKS)
def test_only_the_causal_mask_keeps_a_later_token_from_earlier_logits(mask):
    model = Decoder(DecoderShape(vocabulary=20, layers=2, heads=2, width=16, hidden=32))
    before, _ = model(torch.tensor([0, 1, 2, 3, 4, 5]), mask)
    after, _ = model(torch.tensor([0, 1, 2, 3, 9, 5]), mask)
    change = (after - before).abs().amax(-1)
    assert (change[4:] > 1e-5).all()
    assert (change[:4] == 0).all() if mask == "causal" else (change[:4] > 1e-5).all()


def test_rotated_scores_depend_on_distance_and_not_on_place():
    q, k = (rotate_by_position(vector.expand(128, 16)) for vector in torch.randn(2, 16))
    scores = q @ k.T
    torch.testing.assert_close(scores[:50, :50], scores[70:120, 70:120], atol=1e-4, rtol=0)
    assert scores[-1].std() > 0.1


def test_an_unknown_mask_is_refused():
    with pytest.raises(BadSetting, match=r"mask: .*'casual'"):
        attend(*torch.randn(3, 2, 4), "casual")
