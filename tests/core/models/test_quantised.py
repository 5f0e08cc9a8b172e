"""Layers in fewer bits, by the kernels and by the plain operations that a GPU uses."""

import pytest
import torch

from core.models import quantised

pytestmark = pytest.mark.slow  # it imports torch


@pytest.fixture(params=[True, False], ids=["kernel", "unpacked"])
def kernels(request, monkeypatch):
    if request.param and not quantised.has_fast_kernels():
        pytest.skip("this processor has no fast kernels")
    monkeypatch.setattr(quantised, "has_fast_kernels", lambda: request.param)


@pytest.mark.parametrize(("bits", "most_error"), [(16, 0.001), (8, 0.015), (4, 0.1)])
@pytest.mark.parametrize("tokens", [1, 7, quantised.MANY_TOKENS])
@pytest.mark.parametrize("precision", [torch.float32, torch.float16])
def test_a_layer_gives_nearly_the_exact_product(kernels, bits, most_error, tokens, precision):
    torch.manual_seed(0)
    weight = (0.02 * torch.randn(96, 256)).half()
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
    assert not quantised.has_fast_kernels()
