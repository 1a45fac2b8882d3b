import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from maskwatch import MaskwatchError
from maskwatch.darknet.budget import propose
from maskwatch.darknet.carry import carry_weights
from maskwatch.darknet.layers import Route, Shortcut
from maskwatch.darknet.paper import derive
from maskwatch.darknet.reader import read_cfg
from maskwatch.darknet.shrink import Remove, SetFilters, SetKernel, shrink
from maskwatch.darknet.tiny import yolov3_tiny
from maskwatch.darknet.weights import read_weights, write_weights
from maskwatch.darknet.writer import write_cfg
from maskwatch.nets.darknet import architecture_of, build, set_weights


def outputs(cfg, weights):
    network = build(architecture_of(cfg), cfg.classes).eval().requires_grad_(False)
    set_weights(network, cfg, weights)
    images = torch.rand(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    return torch.cat([level.flatten() for level in network(images)]).numpy()


def carried(cfg, weights, *steps):
    shrunk = shrink(cfg, steps)
    return shrunk.cfg, carry_weights(cfg, weights, shrunk.cfg, shrunk.sources)


@pytest.mark.parametrize(
    ("name", "parameters", "bflops"),
    [
        ("33m-yolo", 8_676_244, 5.448),
        ("10m-yolo", 2_508_692, 3.365),
        ("5m-yolo", 1_388_948, 2.987),
        ("2m-yolo", 602_516, 1.924),
    ],
)
def test_the_papers_steps_give_the_papers_figures(name, parameters, bflops):
    cfg = derive(name).cfg
    assert (cfg.parameters, round(cfg.bflops, 3)) == (parameters, bflops)


def test_our_yolov3_tiny_is_darknets(real):
    published = read_cfg(real / "yolov3-tiny.cfg")
    assert yolov3_tiny(80).layers == tuple(
        replace(layer, training_options=()) for layer in published.layers
    )


def test_routes_and_shortcuts_follow_their_layers(cfg):
    layers = shrink(cfg, [Remove((3, 10))]).cfg.layers
    assert (layers[5], layers[11], layers[13]) == (Shortcut((2,)), Route((8,)), Route((12, 5)))


def test_a_route_to_a_removed_layer_finds_one_of_the_same_shape():
    assert derive("10m-yolo").cfg.layers[13] == Route((9,))  # the paper's `route -4`


def test_removing_an_output_takes_its_branch_with_it(cfg):
    assert shrink(cfg, [Remove((18,))]).kept == tuple(range(13))


def test_layers_that_are_added_or_depthwise_change_together(cfg):
    after = shrink(cfg, [SetFilters(3, 8)]).cfg.convolutions
    assert [after[index].filters for index in (0, 2, 3, 4, 8)] == [8, 8, 8, 8, 12]
    assert after[3].groups == 8


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([Remove((14,))], "different sizes"),
        ([Remove((12, 18))], r"needs \[yolo\]"),
        ([Remove((17,))], "must follow a convolution"),
        ([Remove((99,))], "no layer 99"),
        ([Remove((3,)), SetKernel(3, 1)], "was removed"),
        ([SetKernel(1, 1)], "not a convolution"),
        ([SetKernel(2, 2)], "odd"),
        ([SetFilters(11, 7)], "an output"),
        ([SetFilters(8, 7)], "must divide"),
        ([SetFilters(8, 0)], "needs a filter"),
    ],
)
def test_an_impossible_step_is_named(cfg, steps, message):
    with pytest.raises(MaskwatchError, match=f"cannot {steps[-1]}: .*{message}"):
        shrink(cfg, steps)


@pytest.mark.parametrize(
    "steps", [[], [SetKernel(4, 3), SetKernel(3, 5)], [SetFilters(0, 24), SetFilters(16, 9)]]
)
def test_growing_keeps_the_function(cfg, random_weights, steps):
    weights = random_weights(cfg)
    grown = carried(cfg, weights, *steps)
    np.testing.assert_allclose(outputs(*grown), outputs(cfg, weights), atol=1e-5)


def test_silent_filters_go_first_and_readers_keep_the_right_channels(random_weights):
    cfg = derive("2m-yolo").cfg
    weights = random_weights(cfg)
    weights.filters[8].norm[0, ::2] = weights.filters[8].bias[::2] = 0
    pruned = carried(cfg, weights, SetFilters(8, 128))  # read directly, and behind a concatenation
    np.testing.assert_allclose(outputs(*pruned), outputs(cfg, weights), atol=1e-5)


def test_tied_layers_keep_the_same_filters(cfg, random_weights):
    old = random_weights(cfg).filters
    new = carried(cfg, random_weights(cfg), SetFilters(2, 8))[1].filters
    kept = [np.flatnonzero(np.isin(old[i].bias, new[i].bias)).tolist() for i in (2, 3, 4)]
    assert kept[0] == kept[1] == kept[2] != list(range(8))
    np.testing.assert_array_equal(new[4].kernel, old[4].kernel[kept[0]][:, kept[0]])


def test_a_smaller_kernel_answers_a_flat_map_alike(cfg, random_weights):
    weights = random_weights(cfg)
    kernel = carried(cfg, weights, SetKernel(2, 1))[1].filters[2].kernel
    np.testing.assert_allclose(kernel[..., 0, 0], weights.filters[2].kernel.sum((2, 3)), atol=1e-6)


@pytest.mark.parametrize("megabytes", [40, 10.1, 5.7, 2.4, 0.2])
def test_a_budget_is_met_and_not_by_far(megabytes):
    cfg = yolov3_tiny(1)
    assert megabytes / 2 < shrink(cfg, propose(cfg, megabytes)).cfg.megabytes <= megabytes


@pytest.mark.parametrize("megabytes", [0, float("nan")])
def test_a_budget_out_of_reach_names_the_least(cfg, megabytes):
    with pytest.raises(MaskwatchError, match="the least is"):
        propose(cfg, megabytes)


def test_the_command_makes_the_papers_smallest_model(run_cli, random_weights, tmp_path):
    big, small = tmp_path / "big.cfg", tmp_path / "small.cfg"
    write_cfg(derive("33m-yolo").cfg, big)
    weights = random_weights(read_cfg(big))
    write_weights(weights, tmp_path / "w")
    steps = ["--remove", "11-13,14", "--kernel", "10=1", "--filters", "10=256", "--kernel", "21=1"]
    done = run_cli("shrink", big, "--weights", tmp_path / "w", *steps, "-o", small, "--json")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert (rows[0]["parameters"], rows[-1]["parameters"]) == (8_676_244, 602_516)
    assert read_cfg(small) == derive("2m-yolo").cfg
    kept = read_weights(tmp_path / "small.weights", read_cfg(small))
    np.testing.assert_array_equal(kept.filters[8].kernel, weights.filters[8].kernel)


def test_the_command_lists_layers_and_never_overwrites_its_input(run_cli, text, tmp_path):
    (path := tmp_path / "a.cfg").write_text(text)
    assert "24x16x28" in run_cli("shrink", path).stdout
    assert "is an input" in run_cli("shrink", path, "--remove", "3", "-o", path).stderr
    assert "--kernel 10=1" in run_cli("shrink", path, "--kernel", "3").stderr
    assert path.read_text() == text
