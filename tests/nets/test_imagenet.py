import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from safetensors.torch import load_file, save_file

from maskwatch.errors import ModelError
from maskwatch.nets import imagenet
from maskwatch.nets.yolov3 import BACKBONES, Backbone

SPACE_SHUTTLE = 812
SHUTTLE_IN_PORTRAIT = (300, 0, 512, 300)


def weights_file(name):
    try:
        return imagenet.download(name)
    except ModelError:
        pytest.skip("needs ImageNet weights from huggingface.co")


def classify(features, tensors):
    """Rows 17 to 20 of Table I, straight from the file."""
    last = next(key for key in tensors if key.endswith(".conv.weight")).removesuffix("conv.weight")
    norm = [
        tensors[f"{last}bn1.{key}"] for key in ("running_mean", "running_var", "weight", "bias")
    ]
    x = F.hardswish(F.batch_norm(F.conv2d(features, tensors[f"{last}conv.weight"]), *norm))
    x = F.conv2d(x.mean((2, 3), True), tensors["conv_head.weight"], tensors["conv_head.bias"])
    return F.linear(
        F.hardswish(x).flatten(), tensors["classifier.weight"], tensors["classifier.bias"]
    )


@pytest.mark.parametrize("name", imagenet.REPOSITORIES)
def test_a_loaded_backbone_still_knows_a_space_shuttle(name, portrait):
    path, backbone = weights_file(name), Backbone(*BACKBONES[name]()).eval()
    imagenet.load_imagenet(backbone, path)
    pixels = np.array(Image.open(portrait).crop(SHUTTLE_IN_PORTRAIT).resize((224, 224)))
    features = backbone(torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255)[-1]
    assert SPACE_SHUTTLE in classify(features, load_file(path)).topk(3).indices.tolist()


@pytest.mark.parametrize("content", ["missing", "text", "other tensors"])
def test_a_wrong_file_is_named(tmp_path, content):
    path = tmp_path / "weights.safetensors"
    if content == "text":
        path.write_text("<html>")
    elif content == "other tensors":
        save_file({"weight": torch.zeros(1)}, path)
    with pytest.raises(ModelError, match=r"weights\.safetensors: not timm's weights"):
        imagenet.load_imagenet(Backbone(*BACKBONES["mobilenetv3-small"]()), path)
