import runpy
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from dot_play import play

from playprint.network import build_network
from playprint.network.clips import Clips
from playprint.network.options import Architecture
from playprint.network.predictor import predict, regularity, seeded, with_weights
from playprint.network.trainer import PATIENCE, Trainer
from playprint.store.earlier.video.frames import resize
from playprint.video.frame_cache import frame_cache
from playprint.video.prepare import network_images

STOCK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "stock_network.py"))


@pytest.fixture(scope="module")
def cached():
    with frame_cache() as cache:
        yield cache.add(resize(frame, sharp=True) for frame in play("calm", 0, 45))


def test_the_paper_network_has_the_parameters_of_table_1():
    assert sum(p.numel() for p in build_network("paper").parameters()) == 1_957_889


@pytest.mark.parametrize("shape", [(1, 2, 1, 64, 64), (3, 4, 1, 16, 32), (2, 2, 1, 24, 8)])
def test_the_tuned_layers_equal_stock_ones_in_outputs_and_gradients(shape):
    torch.manual_seed(sum(shape))
    tuned, stock = build_network("paper").double(), STOCK["StockNetwork"]().double()
    for parameter in tuned.parameters():  # the norms start as the identity, which hides slips
        parameter.data += 0.02 * torch.randn_like(parameter)
    stock.load_state_dict(STOCK["stock_names"](tuned.state_dict()))
    clips, target = torch.rand(2, *shape, dtype=torch.float64)
    outputs = [network(clips) for network in (tuned, stock)]
    for output in outputs:
        (output - target).square().sum().backward()
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(
        STOCK["stock_names"]({name: p.grad for name, p in tuned.named_parameters()}),
        {name: p.grad for name, p in stock.named_parameters()},
    )


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_a_prediction_has_the_inputs_shape_and_never_sees_the_future(preset):
    torch.manual_seed(0)
    network, clips = build_network(preset), torch.rand(2, 4, 1, 16, 32)
    altered = clips.clone()
    altered[1, 2:] = 0
    with torch.no_grad():
        same = torch.isclose(network(clips), network(altered), atol=1e-5)
    assert same.shape == clips.shape
    assert same.flatten(2).all(2).tolist() == [[True] * 4, [True, True, False, False]]


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize("device", ["cpu", "meta"])  # the second stands for Apple's GPU
def test_convolutions_get_channels_last_only_where_that_is_fast(preset, device):
    network, last = build_network(preset).to(device), []
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.ConvTranspose2d) and layer.in_channels > 1:
            layer.register_forward_pre_hook(lambda _, x: last.append(x[0].stride(1) == 1))
    network(torch.zeros(2, 3, 1, 16, 16, device=device))
    assert set(last) == {device == "cpu"}


def test_the_paper_network_learns():
    torch.manual_seed(0)
    network = build_network("paper")
    clips = torch.zeros(1, 4, 1, 16, 16)
    for time in range(4):
        clips[0, time, 0, :, 3 * time : 3 * time + 7] = 1
    optimiser = torch.optim.Adam(network.parameters(), 1e-4, eps=1e-6)
    for _ in range(30):
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(network(clips[:, :-1]), clips[:, 1:])
        loss.backward()
        optimiser.step()
    assert loss < 0.5 * clips[:, 1:].var()  # twice as good as the best constant


def test_the_fast_network_learns_to_predict_play_that_it_has_not_seen():
    def glide(start):
        frames = np.zeros((40, 64, 64, 3), np.uint8)
        for time, frame in enumerate(frames):
            frame[start : start + 12, time : time + 12] = 255
        return frames

    architecture = Architecture("fast", "gray", 1)
    with frame_cache() as cache:
        clips = Clips([cache.add(glide(start)) for start in (4, 17, 30, 43)], "gray", 1)
        trainer, new = Trainer(architecture, clips, clips, 0, "cpu"), cache.add(glide(23))
        for _ in range(30):
            trainer.step(threading.Event(), np.inf)
        trainer.finish(threading.Event())
        (seen,) = predict(with_weights(architecture, trainer.final, "cpu"), architecture, new)
    learned, copied = (
        (guess - seen.actual).square().mean() for guess in (seen.predicted, seen.previous)
    )
    assert learned < 0.5 * copied  # untrained, it predicts that nothing changes


@pytest.mark.parametrize("horizon", [0, 1, 3])
def test_each_frame_is_predicted_from_the_one_horizon_before(cached, horizon):
    architecture = Architecture("fast", "gray", horizon)
    network = seeded(architecture)
    (prediction,) = predict(network, architecture, cached)
    images = torch.tensor(network_images(cached.read(0, 45), "gray")) / 255
    clip = images[None, 19 - horizon : 30 - horizon, None]
    with torch.no_grad():
        expected, _ = network.run(clip[:, 1:], clip[:, :1])
    torch.testing.assert_close(prediction.actual, images)
    torch.testing.assert_close(prediction.predicted[20:30], expected[0, :, 0])


def test_training_stops_when_held_out_clips_stop_improving_and_keeps_the_best(cached, monkeypatch):
    clips = Clips([cached], "gray", 1)
    trainer, stop = (
        Trainer(Architecture("fast", "gray", 1), clips, clips, 0, "cpu"),
        threading.Event(),
    )
    losses, weights = iter([5.0, 4.0, 4.5, 4.0, 6.0]), []
    monkeypatch.setattr(trainer, "_epoch", 1)
    monkeypatch.setattr(trainer, "_loss", lambda stop: next(losses))
    while trainer.done(None) < 1:
        trainer.step(stop, np.inf)
        weights.append(trainer.snapshot().now["output.bias"])
    trainer.finish(stop)
    assert len(weights) == 2 + PATIENCE
    assert np.array_equal(trainer.final["output.bias"], weights[1])
    assert not np.array_equal(weights[1], weights[-1])


def test_regularity_follows_equations_4_and_5():
    errors = np.array([2, 4, 10], np.float32)
    assert regularity(errors) == pytest.approx(np.mean([1, 1 - 2 / 10, 1 - 8 / 10]))
    assert regularity(0 * errors) == 1
