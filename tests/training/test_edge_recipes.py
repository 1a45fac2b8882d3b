import numpy as np
import pytest
import torch

from maskwatch import MaskwatchError
from maskwatch.darknet.paper import STEPS, derive
from maskwatch.export.darknet import export_darknet
from maskwatch.nets.darknet import cfg_of
from maskwatch.nets.weights import load_weights, measured
from maskwatch.training import anchor_loss
from maskwatch.training.recipes.edge import FAMILY, SCRATCH, create
from maskwatch.training.recipes.family import Blueprint

IMAGES = torch.rand(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))


def created(model, names=("face",), **changes):
    return create(Blueprint(str(model), names, SCRATCH.changed(changes), np.ones((1, 2))))


def maps(model):
    with torch.no_grad():
        return model.network.eval()(IMAGES)


@pytest.mark.parametrize("name", STEPS)
def test_the_bundled_files_are_the_papers_networks(name):
    model, cfg = load_weights(name), derive(name).cfg
    assert cfg_of(model.info.architecture, 1) == cfg
    for info in (model.info, measured(model)):
        assert (info.parameters, info.bflops) == (cfg.parameters, round(cfg.bflops, 3))


def test_a_model_grown_from_a_smaller_one_starts_as_good():
    grown = created("10m-yolo", pretrained="2m-yolo")
    torch.testing.assert_close(maps(grown), maps(load_weights("2m-yolo")), atol=1e-3, rtol=1e-3)
    assert grown.info.provenance["started_from"]["name"] == "2m-yolo"


def test_a_cfg_starts_from_the_weights_beside_it_whatever_its_classes(tmp_path):
    source, cfg = created("2m-yolo"), tmp_path / "mine.cfg"
    export_darknet(source, cfg)
    torch.testing.assert_close(maps(created(cfg)), maps(source))
    assert not torch.equal(maps(created(cfg, pretrained="none"))[0], maps(source)[0])
    boxes = maps(created(cfg, ("face", "face_mask")))[0].unflatten(1, (3, 7))[:, :, :5]
    torch.testing.assert_close(boxes, maps(source)[0].unflatten(1, (3, 6))[:, :, :5])


def test_weights_of_another_network_are_refused():
    with pytest.raises(MaskwatchError, match="pretrained: give a"):
        created("2m-yolo", pretrained="small")


@pytest.mark.parametrize("name", FAMILY.recipes)
def test_each_recipe_has_a_loss_that_the_head_accepts(name):
    loss = anchor_loss.build(created("2m-yolo").network.head, FAMILY.recipes[name])
    assert (loss.settings.scores == "squared") == (name == "paper")
