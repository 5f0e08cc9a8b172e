"""Video-LLaMA (Zhang et al., 2023), for inference from the official checkpoints."""

from core.models.downloads import File, WebFile, on_hub

REPOSITORY = "DAMO-NLP-SG/Video-LLaMA-2-7B-Finetuned"
LAVIS = "https://storage.googleapis.com/sfr-vision-language-research/LAVIS/models/BLIP2/"

# The repository lacks these two, which the original code also takes from LAVIS. LAVIS publishes no checksums: these
# are the ones on which other projects that use the files agree.
FROM_LAVIS = {
    "vit": WebFile(
        f"{LAVIS}eva_vit_g.pth",
        "lavis/default/eva_vit_g.pth",
        "99d2bb36c6b52c94fe6e2e12373afb27de57ae81378c3d8c53bf0e83b0f4275f",
    ),
    "blip2": WebFile(
        f"{LAVIS}blip2_pretrained_flant5xxl.pth",
        "lavis/default/blip2_pretrained_flant5xxl.pth",
        "4b3839ea6c617f315ead9bf4036bbb0f0cf6bf62695ecfc14968ea626af03a29",
    ),
}


def files_in(repository: str) -> list[File]:
    """Return the files of a repository in the official layout, the language model's first, and then LAVIS's."""
    stem = repository.rpartition("/")[2].replace("Video-", "").replace("-", "_")  # LLaMA_2_7B_Finetuned
    llama, count = ("llama-2-13b-chat-hf", 3) if "13B" in stem else ("llama-2-7b-chat-hf", 2)
    shards = [f"pytorch_model-{number:05}-of-{count:05}.bin" for number in range(1, count + 1)]
    names = [f"{llama}/{name}" for name in ("config.json", "tokenizer.model", "pytorch_model.bin.index.json", *shards)]
    return [
        *on_hub(repository, *names, f"VL_{stem}.pth", f"AL_{stem}.pth", "imagebind_huge.pth"),
        *FROM_LAVIS.values(),
    ]
