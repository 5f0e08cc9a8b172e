"""Tiny random models of real architectures, saved as their repositories are."""

import json

import torch
import transformers as hf

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
VISION = SIZES | {"image_size": 28, "patch_size": 14}
LLAVA_TEMPLATE = "{% for message in messages %}USER: <image>\n{{ message.content[1].text }} {% endfor %}ASSISTANT:"


def _llama(tokenizer):
    return hf.LlamaConfig(
        **SIZES, vocab_size=len(tokenizer), eos_token_id=tokenizer.eos_token_id, initializer_range=0.5
    )


def _save(folder, architecture, config, processor):
    torch.manual_seed(0)
    architecture(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def llava(folder):
    tokenizer = hf.AutoTokenizer.from_pretrained(TOKENIZER, extra_special_tokens={"image_token": "<image>"})
    images = hf.CLIPImageProcessor(size={"shortest_edge": 28}, crop_size=28)
    processor = hf.LlavaProcessor(images, tokenizer, 14, "default", LLAVA_TEMPLATE, num_additional_image_tokens=1)
    config = hf.LlavaConfig(hf.CLIPVisionConfig(**VISION), _llama(tokenizer), tokenizer.image_token_id)
    return _save(folder, hf.LlavaForConditionalGeneration, config, processor)


def instructblip(folder):
    tokenizer, bert = (hf.AutoTokenizer.from_pretrained(name) for name in (TOKENIZER, "bert-base-uncased"))
    processor = hf.InstructBlipProcessor(hf.BlipImageProcessor(size=28), tokenizer, bert, num_query_tokens=4)
    config = hf.InstructBlipConfig(
        VISION, SIZES, _llama(tokenizer).to_dict(), 4, image_token_index=tokenizer.convert_tokens_to_ids("<image>")
    )
    return _save(folder, hf.InstructBlipForConditionalGeneration, config, processor)


def owlv2(folder):
    letters = ["!", *(letter + end for letter in "abcdefghijklmnopqrstuvwxyz" for end in ("", "</w>"))]
    pieces = [*letters, "<|startoftext|>", "<|endoftext|>"]
    (folder / "vocab.json").write_text(json.dumps({piece: number for number, piece in enumerate(pieces)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    tokenizer = hf.CLIPTokenizer(folder / "vocab.json", folder / "merges.txt", pad_token="!", model_max_length=16)
    processor = hf.Owlv2Processor(hf.Owlv2ImageProcessor(size={"height": 28, "width": 28}), tokenizer)
    config = hf.Owlv2Config(SIZES | {"vocab_size": len(pieces)}, VISION, projection_dim=32)
    return _save(folder, hf.Owlv2ForObjectDetection, config, processor)
