"""Read a sound file, and mix it down as a listener would. Print its seconds."""

import sys

from core.media.clip import open_clip

RATE = 16_000  # Hz

if __name__ == "__main__":
    sound = open_clip(sys.argv[1]).sound
    assert sound
    print(len(sound.mono(RATE)) / RATE)
