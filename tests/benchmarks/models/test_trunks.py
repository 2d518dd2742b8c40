import pytest
import timm
import torch

from benchmarks.errors import InputError
from benchmarks.models.pretrained import full_name, side_of
from benchmarks.models.trunks import Trunk

IMAGES = torch.randint(256, (2, 3, 64, 64), generator=torch.Generator().manual_seed(0)).byte()


@pytest.mark.parametrize(
    ("name", "width", "mean"),
    [
        ("mobilenetv3_small_050.lamb_in1k", 1024, 0.485),  # Its `num_features` is 288.
        ("vit_tiny_patch16_224.augreg_in21k", 192, 0.5),
    ],
)
def test_a_timm_model_brings_its_own_width_and_normalisation(name, width, mean):
    trunk = Trunk(name, side=48).eval()
    assert trunk(IMAGES).shape == (2, trunk.width) == (2, width)
    assert float(trunk.mean[0]) == pytest.approx(255 * mean)


@pytest.mark.parametrize(
    ("name", "asked", "side"),
    [
        ("vit_small_patch14_dinov2.lvd142m", None, 224),
        ("resnet18.a3_in1k", None, 160),
        ("resnet18.a3_in1k", 96, 96),
    ],
)
def test_a_trunk_reads_its_own_side_unless_asked(name, asked, side):
    assert side_of(name, asked) == side


def test_a_name_gets_its_tag_and_a_mistyped_one_is_an_error():
    assert full_name("resnet18") == f"resnet18.{timm.get_pretrained_cfg('resnet18').tag}"
    for name in "resnet18.a1_in1kk", "resnett18":
        with pytest.raises(InputError, match="Did you mean 'resnet"):
            full_name(name)


@pytest.mark.parametrize("stages", [1, 4])
def test_the_two_parts_of_a_cut_trunk_give_what_the_whole_does(stages):
    trunk = Trunk("resnet18", side=64).eval()
    whole = trunk(IMAGES)
    last = trunk.cut(stages)
    torch.testing.assert_close(last(trunk(IMAGES)), whole)
