"""Video-LLaMA (Zhang et al., 2023), for inference from the official checkpoints."""
