"""The CLAP adapters against the two packages, on random weights in the layout of the real checkpoints."""

import re
import shutil
import sys
import warnings

import numpy as np
import pytest
import soundfile
import torch
import transformers as hf

import core
from core.errors import ModelError
from core.media.sound import Sound
from core.models import clap, defaults
from core.models.clap.networks import LaionClap, MsClap, TransformersClap
from core.models.downloads import HubFile

pytestmark = pytest.mark.slow

TEXTS = ["a dog barking", "this is the sound of heavy rain falling on a tin roof"]


def noise(*shape):
    return np.random.default_rng(0).uniform(-0.5, 0.5, shape).astype(np.float32)


class Microsoft:
    adapter = MsClap

    def __init__(self, file):
        from msclap import CLAP

        torch.save({"model": {}}, file)
        self.package = CLAP(str(file), version="2023")
        torch.save({"model": self.package.clap.state_dict()}, file)

    def embed_sound(self, window):
        self.package.read_audio = lambda *_, **__: (torch.from_numpy(window)[None], MsClap.rate)  # it needs torchcodec
        return self.package.get_audio_embeddings(["unread.wav"])[0].numpy()

    def embed_text(self, texts):
        return self.package.get_text_embeddings(texts).numpy()


class Laion:
    adapter = LaionClap

    def __init__(self, file):
        from laion_clap import CLAP_Module

        self.package = CLAP_Module(enable_fusion=False, device="cpu")
        weights = self.package.model.state_dict() | {"text_branch.embeddings.position_ids": torch.arange(514)[None]}
        torch.save(
            {"epoch": 1, "best": np.float64(1), "state_dict": {f"module.{name}": w for name, w in weights.items()}},
            file,
        )
        self.package.load_ckpt(str(file), verbose=False)

    def embed_sound(self, window):
        return self.package.get_audio_embedding_from_data([window])[0]

    def embed_text(self, texts):
        return self.package.get_text_embedding(texts)


class Converted(Laion):
    """The laion-clap package's random weights, saved under the names that transformers gives them."""

    adapter = TransformersClap
    RENAMES = (
        ("text_branch", "text_model"),
        ("audio_branch", "audio_model.audio_encoder"),
        ("bn0", "batch_norm"),
        (r"(blocks\.\d+)\.norm1", r"\1.layernorm_before"),
        (r"(blocks\.\d+)\.norm2", r"\1.layernorm_after"),
        (r"attn\.proj", "attention.output.dense"),
        (r"attn\.", "attention.self."),
        (r"mlp\.fc1", "intermediate.dense"),
        (r"mlp\.fc2", "output.dense"),
        (r"projection\.0", "projection.linear1"),
        (r"projection\.2", "projection.linear2"),
    )

    def __init__(self, file):
        super().__init__(file)
        weights = {}
        for name, tensor in self.package.model.state_dict().items():
            for theirs, ours in self.RENAMES:
                name = re.sub(theirs, ours, name)
            if ".qkv." in name:
                for part, third in zip(("query", "key", "value"), tensor.chunk(3), strict=True):
                    weights[name.replace("qkv", part)] = third
            else:
                weights[name] = tensor
        model = hf.ClapModel(hf.ClapConfig(text_config={"layer_norm_eps": 1e-5}))  # as RoBERTa's is
        assert dict(model.named_parameters()).keys() <= weights.keys()
        model.load_state_dict(weights, strict=False)
        save_with_processor(model, file.parent)


def save_with_processor(model, folder):
    model.save_pretrained(folder)
    extractor = hf.ClapFeatureExtractor(frequency_min=50, truncation="rand_trunc")
    hf.ClapProcessor(extractor, hf.AutoTokenizer.from_pretrained("roberta-base")).save_pretrained(folder)


def need_the_packages():
    if sys.version_info >= (3, 13):
        pytest.skip("the CLAP packages end at Python 3.12")


@pytest.fixture(scope="module", params=[Microsoft, Laion, Converted])
def pair(request, tmp_path_factory):
    need_the_packages()
    file = tmp_path_factory.mktemp("clap") / "random.pt"
    with warnings.catch_warnings():
        torch.manual_seed(0)
        theirs = request.param(file)
    yield theirs.adapter(str(file)), theirs
    shutil.rmtree(file.parent)


@pytest.mark.parametrize("seconds", [0.3, 7])
def test_sound_is_embedded_as_the_package_embeds_it(pair, seconds):
    ours, theirs = pair
    window = noise(round(seconds * ours.rate))
    np.testing.assert_allclose(ours.embed_sound(window), theirs.embed_sound(window), atol=1e-4)


def test_text_is_embedded_as_the_package_embeds_it(pair):
    ours, theirs = pair
    np.testing.assert_allclose(ours.embed_text(TEXTS), theirs.embed_text(TEXTS), atol=1e-4)


def test_a_score_is_the_same_alone_and_beside_a_very_long_text(pair):
    ours, _ = pair
    window = noise(48_000)
    alone = ours.score(window, ["a bell ringing!"])
    ours._texts.clear()
    assert ours.score(window, ["a bell ringing!", "and so on " * 100])[0] == pytest.approx(alone[0], abs=1e-4)


def test_long_stereo_sound_scores_the_same_every_time_and_as_its_mono_copy(pair, models, tmp_path):
    ours, _ = pair
    stereo = Sound(noise(2, 12 * 48_000), 48_000)
    models[ours.info["spec"]] = ours
    soundfile.write(tmp_path / "stereo.wav", stereo.channels.T, stereo.rate, "FLOAT")
    soundfile.write(tmp_path / "mono.wav", stereo.mono(ours.rate), ours.rate, "FLOAT")
    settings = core.SoundSettings(listeners=[ours.info["spec"]])
    names = ("stereo.wav", "stereo.wav", "mono.wav")
    records = [core.check_sound(tmp_path / name, "I hear a dog.", settings) for name in names]
    first, again, mono = (record["sentences"][0]["score"] for record in records)
    assert first == again == pytest.approx(mono, abs=1e-3)


def test_adding_a_random_clap_to_the_default_panel_changes_no_verdict(pair, models, data, monkeypatch):
    ours, _ = pair
    models["ms-clap"] = ours
    monkeypatch.setattr(ours, "info", {"spec": "ms-clap"})
    clip = data / "sounds" / "esc10" / "1-30226-A.ogg"
    answer = "A dog barks and growls. A siren wails, and wind blows."
    with_clap = core.check_sound(clip, answer)
    without = core.check_sound(clip, answer, core.SoundSettings(listeners=["yamnet", "whisper"]))
    assert with_clap["sentences"] == without["sentences"]
    assert with_clap["panel"]["unfitted"] == ["ms-clap"]
    assert with_clap["listeners"]["ms-clap"]["paper_rule"]["sentences"][0]["score"] is not None


@pytest.mark.parametrize("adapter", [MsClap, LaionClap])
def test_a_wrong_checkpoint_is_not_left_random(adapter, tmp_path):
    need_the_packages()
    torch.save({"model": {}, "state_dict": {}}, tmp_path / "wrong.pt")
    with pytest.raises(ModelError, match=r"wrong\.pt lacks the weight"):
        adapter(str(tmp_path / "wrong.pt"))


def test_without_the_packages_clap_still_gives_its_verdict_by_the_papers_rule(tmp_path, barking, models):
    small = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = hf.ClapConfig(text_config=small, audio_config={"depths": [1, 1, 1, 1]})
    save_with_processor(hf.ClapModel(config), tmp_path / "commit")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clap, "find_spec", lambda _: None)
        patch.setattr(HubFile, "fetch", lambda _: tmp_path / "commit" / "config.json")
        listener = models["hf-clap"] = TransformersClap()
    record = core.check_sound(barking, "I hear a dog barking.", core.SoundSettings(listeners=["hf-clap"]))
    (sentence,) = record["listeners"]["hf-clap"]["paper_rule"]["sentences"]
    assert listener.info == {"spec": "hf-clap", "revision": "commit"}
    assert sentence["verdict"] == ("supported" if sentence["score"] >= 0.45 else "hallucinated")


@pytest.mark.parametrize("adapter", [MsClap, LaionClap])
def test_a_listener_whose_package_is_missing_says_what_to_do_before_any_download(adapter, monkeypatch):
    monkeypatch.setattr(clap, "find_spec", lambda _: None)
    monkeypatch.delattr(HubFile, "fetch")
    with pytest.raises(ModelError, match=r"package is not installed\. Use the listener hf-clap in its place"):
        adapter()


def test_the_default_is_microsofts_clap_wherever_its_package_installs():
    assert ("ms-clap" if sys.version_info < (3, 13) else "hf-clap") == defaults.CLAP


@pytest.mark.parametrize("adapter", [MsClap, LaionClap, TransformersClap])
def test_the_real_weights_tell_a_dog_from_a_violin(adapter, data):
    if advice := clap.missing_package(adapter.profile.spec):
        pytest.skip(advice)
    try:
        adapter.profile.weights[0].fetch()
    except OSError as error:
        status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
        if status not in (401, 403):
            raise
        pytest.skip(f"the download of {adapter.profile.name} was refused (HTTP {status})")
    answer = "I hear a dog barking. I hear a violin playing."
    settings = core.SoundSettings(listeners=[adapter.profile.spec])
    dog, violin = core.check_sound(data / "videos" / "videollama_dog_barking.mp4", answer, settings)["sentences"]
    assert dog["score"] > violin["score"] and violin["verdict"] == "hallucinated"
