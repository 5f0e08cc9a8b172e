"""The port against the original code's output on tiny checkpoints in the official layout."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import LlamaConfig, LlamaForCausalLM

from core.errors import ModelError
from core.media.clip import open_clip
from core.models.downloads import HubFile
from core.models.roles import Decoding, whole
from core.models.video_llama import REPOSITORY, inputs, weights
from core.models.video_llama.describer import VideoLlama
from core.models.video_llama.network import OFFICIAL, Branches

pytestmark = pytest.mark.slow

VIDEOS = {"clip": "clip.mkv", "short": "short.mkv", "stereo": "stereo.mp4"}
CASES = [
    "clip.llama_v2",
    "short.llama_v2",
    "stereo.llama_v2",
    "clip.vicuna",
    "clip.llama_v2_noaudio",
    "clip.vicuna_noaudio",
]
RESAMPLED = 5e-3  # the tolerance of everything that follows the resampler


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "video-llama-fixture"


@pytest.fixture(scope="module")
def expected(folder):
    return load_file(folder / "expected.safetensors")


@pytest.fixture(scope="module")
def cases(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module")
def model(folder):
    return VideoLlama(str(folder))


@torch.inference_mode()
def stages(branches, clip):
    """Each stage's tensor and tolerance, under the fixture's name for it."""
    indices = inputs.frame_indices(len(clip.frame_times))
    pixels = inputs.pixels(clip)
    track = inputs.waveform(clip.sound)
    fbank = inputs.spectrograms(clip.sound)
    seen = {}
    hooks = [
        module.register_forward_hook(lambda _, given, made, name=name: seen.update({name: (given, made)}))
        for name, module in branches.named_modules()
    ]
    video_tokens = branches.see(pixels)
    audio_tokens = branches.hear(fbank)
    for hook in hooks:
        hook.remove()
    sound = 2e-4 if clip.sound.rate == inputs.RATE else RESAMPLED
    return {
        "frame_indices": (torch.tensor(indices), 0),
        "frames_uint8": (torch.tensor(np.stack(clip.frames(indices, inputs.SCALING))), 0),
        "pixels_s5": (pixels[..., ::5, ::5], 1e-6),
        "vit_raw_s8": (seen["vit.encoder"][1][0][:, ::8], 1e-4),
        "vit_out": (seen["vit"][1][0], 1e-4),
        "qformer_out": (seen["qformer"][1], 1e-4),
        "video_qformer_out": (seen["video.qformer"][1][0], 1e-4),
        "video_tokens": (video_tokens, 1e-4),
        "waveform_16k": (track, 1e-4),
        "clip_bounds": (torch.tensor(inputs.excerpt_bounds(track.shape[1])), 0),
        "waveform_clips_s16": (torch.stack(inputs.excerpts(track.clone()))[..., ::16], 1e-4),
        "fbank": (fbank, 2e-3),
        "fbank_s5": (fbank[..., ::5], max(sound, 2e-3)),
        "imagebind_stem_s8": (seen["imagebind.blocks"][0][0][:, ::8], sound),
        "imagebind_cls": (seen["imagebind.head_norm"][1], sound),
        "imagebind_features": (seen["imagebind"][1], sound),
        "audio_qformer_out": (seen["audio.qformer"][1][0], sound),
        "audio_tokens": (audio_tokens, sound),
    }


@pytest.mark.parametrize("video", VIDEOS)
def test_every_stage_matches_the_original(model, folder, expected, video):
    ours = stages(model.branches, open_clip(folder / VIDEOS[video]))
    recorded = [key.split(".")[1] for key in expected if key.startswith(f"{video}.") and key.count(".") == 1]
    assert len(recorded) >= 9
    for stage in recorded:
        tensor, tolerance = ours[stage]
        torch.testing.assert_close(
            {stage: tensor}, {stage: expected[f"{video}.{stage}"]}, atol=tolerance, rtol=0, check_dtype=False
        )


@pytest.mark.parametrize("name", CASES)
def test_prompt_logits_and_greedy_tokens_match_the_original(model, folder, expected, cases, monkeypatch, name):
    case = cases[name]
    tolerance = RESAMPLED if name.startswith("stereo") else 2e-4
    monkeypatch.setattr(model, "template", case["template"])
    question = case["question"]
    clip = open_clip(folder / case["file"])
    if not case["audio"]:
        clip = replace(clip, sound=None)
    assert model.prompt(clip, question) == case["prompt"]
    embeddings = model.embed(clip, question)
    logits = model.llama(inputs_embeds=embeddings[None]).logits[0, -1]
    torch.testing.assert_close(embeddings, expected[f"{name}.inputs_embeds"], atol=tolerance, rtol=0)
    torch.testing.assert_close(logits, expected[f"{name}.first_logits"], atol=tolerance, rtol=0)
    assert list(model.tokens(clip, question, Decoding(16))) == expected[f"{name}.greedy_ids"].tolist()
    assert whole(model.describe(clip, question, Decoding(16))).text == case["answer"]


def test_the_command_gives_the_originals_answer(cli, folder, cases, listener):
    options = ["--describer", f"video-llama:{folder}", "--max-new-tokens", 16, "--listener", "ms-clap", "--json"]
    record = cli("hear", folder / "clip.mkv", *options).record
    assert (record["answer"], record["cut_off"]) == (cases["clip.llama_v2"]["answer"], True)


def test_sampling_follows_its_seed(model, folder):
    clip = open_clip(folder / "short.mkv")
    first, again, other = (list(model.tokens(clip, "What?", Decoding(16, seed))) for seed in (1, 1, 2))
    assert first == again != other


def test_a_missing_weight_fails_by_name(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy", copy_function=shutil.copyfile)
    file = next(copy.rglob("AL_*.pth"))
    saved = torch.load(file, weights_only=True)
    del saved["model"]["audio_llama_proj.bias"]
    torch.save(saved, file)
    with pytest.raises(ModelError, match=r"AL_LLaMA_2_7B_Finetuned\.pth lacks the weight audio_llama_proj\.bias"):
        VideoLlama(str(copy))


@pytest.mark.parametrize(("bits", "least_cosine"), [(8, 0.999), (4, 0.95)])
def test_fewer_bits_give_nearly_the_originals_logits(folder, expected, bits, least_cosine):
    llama = VideoLlama(str(folder), bits).llama
    logits = llama(inputs_embeds=expected["clip.llama_v2.inputs_embeds"][None]).logits[0, -1]
    assert least_cosine < torch.cosine_similarity(logits, expected["clip.llama_v2.first_logits"], dim=0) < 1 - 1e-6


@pytest.mark.parametrize(
    ("size", "bits", "device", "free_gb", "message"),
    [
        ("7B", None, "cpu", 8, "10 GB of memory in 4 bits, and 8 GB"),
        ("7B", 16, "cuda", 12, "18 GB of GPU memory in 16 bits, and 12 GB"),
        ("13B", None, "cuda", 12, "14 GB of GPU memory in 4 bits, and 12 GB"),
    ],
)
def test_too_little_memory_is_said_before_any_download(monkeypatch, size, bits, device, free_gb, message):
    monkeypatch.setattr(weights, "device", lambda: torch.device(device))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free_gb * 1e9, free_gb * 1e9))
    monkeypatch.setattr(weights.machine, "free_memory_gb", lambda: free_gb)
    monkeypatch.setattr(HubFile, "fetch", pytest.fail)
    with pytest.raises(ModelError, match=message):
        VideoLlama(REPOSITORY.replace("7B", size), bits)


def test_the_full_size_model_has_the_official_names_shapes_and_size():
    with torch.device("meta"):
        branches = Branches(OFFICIAL, 4096)
        llama = LlamaForCausalLM(LlamaConfig())
    shapes = {weights.source_of(name): tuple(tensor.shape) for name, tensor in branches.state_dict().items()}
    official = {
        ("vit", "pos_embed"): (1, 257, 1408),
        ("vit", "blocks.38.attn.qkv.weight"): (4224, 1408),
        ("vit", "blocks.38.mlp.fc1.weight"): (6144, 1408),
        ("blip2", "query_tokens"): (1, 32, 768),
        ("blip2", "ln_vision.bias"): (1408,),
        ("blip2", "Qformer.bert.encoder.layer.10.crossattention.self.key.weight"): (768, 1408),
        ("video", "video_frame_position_embedding.weight"): (32, 768),
        ("video", "video_Qformer.bert.encoder.layer.1.intermediate_query.dense.weight"): (3072, 768),
        ("video", "llama_proj.weight"): (4096, 768),
        ("audio", "audio_query_tokens"): (1, 8, 768),
        ("audio", "audio_position_embedding.weight"): (8, 1024),
        ("audio", "audio_Qformer.bert.encoder.layer.1.crossattention.self.value.weight"): (768, 1024),
        ("audio", "audio_llama_proj.weight"): (4096, 768),
        ("imagebind", "modality_preprocessors.audio.pos_embedding_helper.pos_embed"): (1, 229, 768),
        ("imagebind", "modality_trunks.audio.blocks.11.attn.bias_k"): (1, 1, 768),
        ("imagebind", "modality_heads.audio.2.weight"): (1024, 768),
    }
    assert {key: shapes.get(key) for key in official} == official
    assert ("vit", "blocks.39.attn.qkv.weight") not in shapes
    total = sum(weight.numel() for part in (branches, llama) for weight in part.parameters())
    assert total == pytest.approx(7.96e9, abs=0.01e9)
