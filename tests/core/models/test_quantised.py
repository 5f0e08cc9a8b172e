"""Layers in fewer bits, by the kernels and by the plain operations that a GPU uses."""

import pytest
import torch

from core.models import quantised

pytestmark = pytest.mark.slow  # it imports torch


@pytest.fixture(params=[True, False], ids=["kernel", "unpacked"])
def kernels(request, monkeypatch):
    if request.param and not quantised.has_x86_kernels():
        pytest.skip("this processor has no fast kernels")
    monkeypatch.setattr(quantised, "has_x86_kernels", lambda: request.param)
    monkeypatch.setattr(quantised, "has_neon_kernel", lambda: False)


@pytest.mark.parametrize(("bits", "most_error"), [(16, 0.001), (8, 0.015), (4, 0.1)])
@pytest.mark.parametrize("tokens", [1, 7, quantised.MANY_TOKENS])
@pytest.mark.parametrize("precision", [torch.float32, torch.float16])
@pytest.mark.parametrize("has_bfloat16", [True, False])
def test_a_layer_gives_nearly_the_exact_product(
    kernels, monkeypatch, bits, most_error, tokens, precision, has_bfloat16
):
    monkeypatch.setattr(quantised, "has_native_bfloat16", lambda: has_bfloat16)
    torch.manual_seed(0)
    weight = (0.02 * torch.randn(quantised.BLOCK + 32, 256)).half()  # more than one block, and not two
    weight[3] = 0
    states = torch.randn(1, tokens, 256).to(precision)
    exact = states.float() @ weight.float().T
    product = quantised.linear(weight, bits)(states)
    assert (product.dtype, product.shape) == (precision, exact.shape)
    assert (product - exact).norm() / exact.norm() < most_error


@pytest.mark.parametrize(("bits", "most_bytes"), [(8, 1.01), (4, 0.63)])
def test_a_layer_keeps_no_float_copy(kernels, bits, most_bytes):
    layer = quantised.linear(torch.randn(64, 512), bits)
    assert sum(held.nbytes for held in vars(layer).values() if torch.is_tensor(held)) <= most_bytes * 64 * 512


@pytest.mark.parametrize(("system", "capability"), [("win32", "AVX2"), ("linux", "DEFAULT"), ("darwin", "NO AVX")])
def test_the_kernels_are_not_used_where_they_are_scalar(monkeypatch, system, capability):
    monkeypatch.setattr(quantised.sys, "platform", system)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    assert not quantised.has_x86_kernels()


@pytest.fixture
def dynamic_layer(monkeypatch):
    monkeypatch.setenv("SECOND_OPINION_DTYPE", "float32")
    if not quantised.prefers_dynamic():
        pytest.skip("this is no x86 processor")
    torch.manual_seed(0)
    exact = torch.nn.Linear(192, 80).requires_grad_(False)
    return quantised.DynamicLinear(exact.weight, exact.bias), exact


def test_an_input_far_larger_than_the_rest_leaves_them_their_precision(dynamic_layer):
    layer, exact = dynamic_layer
    states = torch.randn(2, 9, 192)
    states[..., 5] = 40
    assert (layer(states) - exact(states)).norm() / exact(states).norm() < 0.02
    assert (layer(states) - exact(states)).std() < 0.07  # rounding the inputs as they are would give 0.1


def test_a_tokens_result_does_not_depend_on_the_others(dynamic_layer):
    layer, exact = dynamic_layer
    states = torch.randn(3, 192) * torch.tensor([[1.0], [1000.0], [0.0]])
    assert torch.allclose(layer(states)[:1], layer(states[:1]), atol=1e-3)
    assert torch.equal(layer(states)[2], exact.bias)
