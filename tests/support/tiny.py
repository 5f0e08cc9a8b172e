"""Tiny random models of real architectures, saved as their repositories are. Each function returns the folder."""

import json

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
VISION = SIZES | {"image_size": 28, "patch_size": 14}
EARS = {"d_model": 32, "encoder_layers": 1, "encoder_attention_heads": 4, "encoder_ffn_dim": 64}
SPREAD = 0.5  # of the weights; the usual 0.02 gives the same tokens whatever the input
NO_SYSTEM_TURN = "{% if messages[0].role == 'system' %}{{ raise_exception('System role not supported') }}{% endif %}"


def llava(folder):
    tokenizer = _tokenizer(image_token="<image>")
    images = hf.CLIPImageProcessor(size={"shortest_edge": 28}, crop_size=28)
    template = _template(image="<image>")
    processor = hf.LlavaProcessor(images, tokenizer, 14, "default", template, num_additional_image_tokens=1)
    text = hf.LlamaConfig(**_text(tokenizer))
    config = hf.LlavaConfig(
        vision_config=hf.CLIPVisionConfig(**VISION), text_config=text, image_token_index=tokenizer.image_token_id
    )
    return _save(folder, hf.LlavaForConditionalGeneration, config, processor)


def instructblip(folder):
    tokenizer = _tokenizer()
    processor = hf.InstructBlipProcessor(hf.BlipImageProcessor(size=28), tokenizer, _tokenizer(), num_query_tokens=4)
    text = hf.LlamaConfig(**_text(tokenizer)).to_dict()
    image_token = tokenizer.convert_tokens_to_ids("<image>")
    config = hf.InstructBlipConfig(
        vision_config=VISION, qformer_config=SIZES, text_config=text, num_query_tokens=4, image_token_index=image_token
    )
    return _save(folder, hf.InstructBlipForConditionalGeneration, config, processor)


def gemma3(folder):
    """Its template writes the opening token, which its tokenizer would add again."""
    tokenizer = _tokenizer(image_token="<image>", boi_token="<boi>", eoi_token="<eoi>")
    images = hf.Gemma3ImageProcessor(size={"height": 28, "width": 28})
    processor = hf.Gemma3Processor(images, tokenizer, "{{ bos_token }}" + _template(image="<boi>"), image_seq_length=4)
    config = hf.Gemma3Config(
        text_config=_text(tokenizer) | {"head_dim": 8},
        vision_config=VISION,
        mm_tokens_per_image=4,
        boi_token_index=tokenizer.boi_token_id,
        eoi_token_index=tokenizer.eoi_token_id,
        image_token_index=tokenizer.image_token_id,
    )
    return _save(folder, hf.Gemma3ForConditionalGeneration, config, processor)


def idefics2(folder):
    tokenizer = _tokenizer()
    images = hf.Idefics2ImageProcessor(size={"shortest_edge": 28, "longest_edge": 56})
    processor = hf.Idefics2Processor(images, tokenizer, image_seq_len=4, chat_template=_template(image="<image>"))
    config = hf.Idefics2Config(
        image_token_id=processor.image_token_id,
        vision_config=VISION,
        perceiver_config={"hidden_size": 32, "resampler_n_latents": 4, "resampler_depth": 1, "resampler_head_dim": 8},
        text_config=_text(tokenizer) | {"model_type": "mistral"},
    )
    return _save(folder, hf.Idefics2ForConditionalGeneration, config, processor)


def smolvlm(folder):
    """The default model's architecture, with the processor of Idefics3, from which it derives."""
    tokenizer = _tokenizer()
    images = hf.Idefics3ImageProcessor(size={"longest_edge": 28}, max_image_size={"longest_edge": 28})
    processor = hf.Idefics3Processor(images, tokenizer, image_seq_len=1, chat_template=_template(image="<image>"))
    config = hf.SmolVLMConfig(
        image_token_id=processor.image_token_id,
        pad_token_id=tokenizer.pad_token_id,
        vision_config=VISION,
        text_config=_text(tokenizer) | {"model_type": "llama", "initializer_range": 0.1},
    )
    return _save(folder, hf.SmolVLMForConditionalGeneration, config, processor)


def qwen2_audio(folder):
    """With the chat template that transformers ships for it."""
    tokenizer = _tokenizer(audio_token="<|AUDIO|>", audio_bos_token="<|audio_bos|>", audio_eos_token="<|audio_eos|>")
    processor = hf.Qwen2AudioProcessor(hf.WhisperFeatureExtractor(feature_size=128), tokenizer)
    config = hf.Qwen2AudioConfig(
        audio_config=EARS, text_config=_text(tokenizer), audio_token_index=tokenizer.audio_token_id
    )
    return _save(folder, hf.Qwen2AudioForConditionalGeneration, config, processor)


def qwen2_5_omni(folder):
    """Only the thinker has weights, under the names that it has in the whole model."""
    marks = ("image", "audio", "video", "vision_bos", "vision_eos", "audio_bos", "audio_eos")
    tokenizer = _tokenizer(hf.Qwen2TokenizerFast, **{f"{mark}_token": f"<|{mark}|>" for mark in marks})
    template = _template(image="<|vision_bos|><|image|><|vision_eos|>", audio="<|audio_bos|><|audio|><|audio_eos|>")
    ear = hf.WhisperFeatureExtractor(feature_size=128, chunk_length=300)
    processor = hf.Qwen2_5OmniProcessor(
        hf.Qwen2VLImageProcessor(), hf.Qwen2VLVideoProcessor(), ear, tokenizer, template
    )
    thinker = {
        "audio_config": EARS | {"output_dim": 32},
        "vision_config": {"depth": 1, "hidden_size": 32, "num_heads": 4, "out_hidden_size": 32},
        "text_config": _text(tokenizer) | {"rope_scaling": {"rope_type": "default", "mrope_section": [2, 1, 1]}},
        "audio_token_index": tokenizer.audio_token_id,
        "image_token_index": tokenizer.image_token_id,
        "video_token_index": tokenizer.video_token_id,
        "audio_start_token_id": tokenizer.audio_bos_token_id,
        "audio_end_token_id": tokenizer.audio_eos_token_id,
        "vision_start_token_id": tokenizer.vision_bos_token_id,
        "initializer_range": SPREAD,
    }
    config = hf.Qwen2_5OmniConfig(thinker_config=thinker, enable_audio_output=False)
    _save(folder, hf.Qwen2_5OmniForConditionalGeneration, config, processor)
    # Its repository has the settings of both in the one file, which `save_pretrained` writes twice over.
    (folder / "preprocessor_config.json").write_text(json.dumps(processor.image_processor.to_dict() | ear.to_dict()))
    return str(folder)


def gemma3n(folder):
    """Each encoder's marks take the numbers after the text's, two for pictures and then two for sound."""
    tokenizer = _tokenizer(boi_token="<boi>", boa_token="<boa>")
    words = len(tokenizer)
    marks = {"eoi_token": "<eoi>", "image_token": "<image>", "eoa_token": "<eoa>", "audio_token": "<audio>"}
    tokenizer = _tokenizer(boi_token="<boi>", boa_token="<boa>", **marks)
    images = hf.SiglipImageProcessorFast(size={"height": 64, "width": 64})
    template = "{{ bos_token }}" + _template(image="<image>", audio="<audio>")
    processor = hf.Gemma3nProcessor(hf.Gemma3nAudioFeatureExtractor(), images, tokenizer, template)
    text = {
        "vocab_size_per_layer_input": words,
        "hidden_size_per_layer_input": 8,
        "head_dim": 8,
        "laurel_rank": 4,
        "num_kv_shared_layers": 0,
        "activation_sparsity_pattern": [0.0, 0.0],
        "layer_types": ["sliding_attention", "full_attention"],
    }
    config = hf.Gemma3nConfig(
        text_config=_text(tokenizer) | text,
        vision_config={"vocab_offset": words, "vocab_size": 2, "model_args": {"channel_multiplier": 0.02}},
        audio_config={"vocab_offset": words + 2, "vocab_size": 2, "hidden_size": 32, "conf_num_hidden_layers": 1},
        **{f"{name}_id": getattr(tokenizer, f"{name}_id") for name in ("boi_token", "boa_token", *marks)},
    )
    return _save(folder, hf.Gemma3nForConditionalGeneration, config, processor)


def lfm2(folder):
    """Its convolutions keep a state of their own in place of keys and values."""
    tokenizer = _tokenizer()
    tokenizer.chat_template = _template()
    config = hf.Lfm2Config(**_text(tokenizer), layer_types=["conv", "full_attention"])
    return _save(folder, hf.Lfm2ForCausalLM, config, tokenizer)


def llama(folder, template=None):
    tokenizer = _tokenizer()
    tokenizer.chat_template = template or _template()
    return _save(folder, hf.LlamaForCausalLM, hf.LlamaConfig(**_text(tokenizer)), tokenizer)


def llama_without_system_turn(folder):
    return llama(folder, NO_SYSTEM_TURN + _template())


def owlv2(folder):
    letters = [letter + end for letter in "abcdefghijklmnopqrstuvwxyz" for end in ("", "</w>")]
    pieces = ["!", *letters, "<|startoftext|>", "<|endoftext|>"]
    (folder / "vocab.json").write_text(json.dumps({piece: number for number, piece in enumerate(pieces)}))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    tokenizer = hf.CLIPTokenizer.from_pretrained(folder, pad_token="!", model_max_length=16)
    processor = hf.Owlv2Processor(hf.Owlv2ImageProcessor(size={"height": 28, "width": 28}), tokenizer)
    config = hf.Owlv2Config(text_config=SIZES | {"vocab_size": len(pieces)}, vision_config=VISION, projection_dim=32)
    return _save(folder, hf.Owlv2ForObjectDetection, config, processor)


def _tokenizer(kind=hf.PreTrainedTokenizerFast, **marks):
    """One token for each byte. It opens every text with `<s>`."""
    pieces = ["<pad>", "<s>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    inner = Tokenizer(models.BPE({piece: number for number, piece in enumerate(pieces)}, merges=[]))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = decoders.ByteLevel()
    inner.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    inner.add_special_tokens(list(marks.values()))
    return kind(
        tokenizer_object=inner,
        pad_token="<pad>",
        bos_token="<s>",
        eos_token="</s>",
        unk_token=None,
        extra_special_tokens=marks,
        model_input_names=["input_ids", "attention_mask"],
    )


def _template(image="", audio=""):
    return (
        "{% for turn in messages %}{{ turn.role }}: "
        "{% if turn.content is string %}{{ turn.content }}{% else %}{% for part in turn.content %}"
        f"{{{{ {{'image': '{image}', 'audio': '{audio}'}}.get(part.type) or part.text }}}}"
        "{% endfor %}{% endif %}; {% endfor %}assistant:"
    )


def _text(tokenizer):
    return SIZES | {
        "num_key_value_heads": 2,
        "vocab_size": len(tokenizer),
        "pad_token_id": tokenizer.pad_token_id,
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "initializer_range": SPREAD,
        "tie_word_embeddings": False,
    }


def _save(folder, architecture, config, processor):
    torch.manual_seed(0)
    architecture(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)
