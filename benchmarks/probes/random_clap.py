"""Save MS-CLAP with random weights, which take as much memory as the real ones."""

import sys

import torch
from msclap import CLAP

if __name__ == "__main__":
    file = sys.argv[1]
    torch.save({"model": {}}, file)
    torch.save({"model": CLAP(file, version="2023").clap.state_dict()}, file)
