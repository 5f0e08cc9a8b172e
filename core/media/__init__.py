"""Files in; upright images, frames and sound out."""
