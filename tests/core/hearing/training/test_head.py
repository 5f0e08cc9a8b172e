"""Training a head, building its sentences, and refusing a damaged one."""

from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from core import InputError, SoundSettings, check_sound
from core.evaluation import sentences
from core.hearing.head import Head
from core.hearing.training import trainer
from core.hearing.training.labels import Label
from core.rows import Row
from tests.support.files import PITCHES, tone, wav
from tests.support.scripted_sound import ToneEvents


@pytest.mark.parametrize("weight", [torch.tensor(1.0), torch.full((4, 3), torch.nan)])
def test_a_head_with_a_weight_that_is_no_matrix_of_numbers_is_refused(tmp_path, weight):
    weights = Head("whisper", 3, 3, 4).state_dict() | {"text.weight": weight}
    save_file(weights, tmp_path / "head.safetensors", {"format": "1", "kind": "head", "listener": "whisper"})
    with pytest.raises(InputError, match=r"head\.safetensors"):
        Head.read(tmp_path / "head.safetensors")


@pytest.mark.slow
def test_a_trained_head_decides_alone(tmp_path, listener, barking):
    labels = []
    for sound in PITCHES:
        for split in ("train", "val"):
            file = wav(tmp_path / f"{sound}-{split}.wav", tone(sound, 1))
            labels += [Label(file, f"I hear {claimed}.", claimed != sound, split=split) for claimed in PITCHES]
    examples = trainer.embed(listener, labels)
    trainer.train(listener, examples).head.write(tmp_path / "head.safetensors")

    settings = SoundSettings(head=tmp_path / "head.safetensors")
    record = check_sound(barking, "I hear a dog barking and rain falling.", settings)
    assert (record["corrected"], record["panel"]) == ("I hear a dog barking.", None)
    assert record["listeners"]["ms-clap"]["paper_head"]["threshold"] == 0.5


def test_yamnet_cannot_be_given_a_head():
    with pytest.raises(InputError, match="embeddings of"):
        trainer.embed(ToneEvents(), [])


@pytest.mark.parametrize("clips", [2, 3, 17])
def test_shuffling_leaves_no_clip_with_its_own_sentences(clips):
    rows = [Row(number, {"media": f"{number % clips}.wav"}, Path("rows.csv")) for number in range(2 * clips)]
    pairs = zip(rows, sentences.shuffled(rows), strict=True)
    assert all(row.cells["media"] != moved.cells["media"] for row, moved in pairs)
