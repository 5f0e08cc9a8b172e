"""YAMNet's network, cut loose from its two ends.

The file's own first steps take three quarters of its time, and work out each spectrum again for every frame that holds
it. Its last step rounds chances to 1/256, in which a faint sound and an absent one are both 0.
"""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Lock
from typing import Any, cast

import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools import flatbuffer_utils
from numpy.lib.stride_tricks import sliding_window_view

from core.media.sound import Samples
from core.models.roles import Matrix

TAPER_SAMPLES = 400
FFT_SAMPLES = 512
HOP_SAMPLES = 160
BANDS = 64
SPECTRA = 96  # in a frame
LOG_OFFSET = 0.001
SPECTRA_PER_PASS = 1024  # so few stay in the processor's cache
MOST_THREADS = 4
STANDARD_ERROR = 2


class MobileNet:
    """The convolutions of a LiteRT file, with the mel filters that it holds."""

    def __init__(self, content: bytes) -> None:
        model = flatbuffer_utils.read_model_from_bytearray(bytearray(content))
        graph = model.subgraphs[0]
        steps = [flatbuffer_utils.opcode_to_name(model, step.opcodeIndex) for step in graph.operators]
        filters = graph.tensors[graph.operators[steps.index("FULLY_CONNECTED")].inputs[1]]
        self._filters = torch.tensor(model.buffers[filters.buffer].data.view(np.float32)).view(BANDS, -1)

        graph.operators = graph.operators[steps.index("CONV_2D") : steps.index("LOGISTIC")]
        graph.inputs = graph.operators[0].inputs[:1]
        graph.outputs = graph.operators[-1].outputs
        model.signatureDefs = None
        cut = bytes(flatbuffer_utils.convert_object_to_bytearray(model))

        # One for each thread, since an interpreter's own threads would not survive a fork.
        threads = min(torch.get_num_threads(), MOST_THREADS)
        self._interpreters = [Interpreter(model_content=cut, num_threads=1) for _ in range(threads)]
        with _hushed():
            for interpreter in self._interpreters:
                interpreter.allocate_tensors()
        self._running = Lock()

    def patches(self, sound: Samples, hop: int) -> Matrix:
        """Return the mel spectra of frames that start `hop` samples apart, shaped (frame, spectrum, band)."""
        taper = torch.hann_window(TAPER_SAMPLES, dtype=torch.float32)
        passes = torch.split(torch.from_numpy(sound).unfold(0, TAPER_SAMPLES, HOP_SAMPLES), SPECTRA_PER_PASS)
        spectra = torch.cat([torch.fft.rfft(part * taper, FFT_SAMPLES).abs() @ self._filters.T for part in passes])
        return cast(Matrix, sliding_window_view(spectra.numpy(), (SPECTRA, BANDS))[:: hop // HOP_SAMPLES, 0])

    def chances(self, patches: Matrix) -> Matrix:
        """Return the chance of each class, shaped (frame, class)."""
        shares = np.array_split(patches, min(len(patches), len(self._interpreters)))
        with self._running, ThreadPoolExecutor(len(shares)) as threads:
            logits = np.concatenate(list(threads.map(_logits, self._interpreters, shares)))
        return cast(Matrix, 1 / (1 + np.exp(-logits)))


def _logits(interpreter: Any, patches: Matrix) -> Matrix:
    (entry,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    levels = np.log(patches + LOG_OFFSET)
    step, zero = entry["quantization"]
    if step:  # a model in floats has none
        levels = (levels / step + zero).round().clip(-128, 127)
    rows = []
    for patch in levels.astype(entry["dtype"]):
        interpreter.set_tensor(entry["index"], patch.reshape(entry["shape"]))
        interpreter.invoke()
        rows.append(interpreter.get_tensor(result["index"]))
    step, zero = result["quantization"]
    return cast(Matrix, (np.concatenate(rows, dtype=np.float32) - zero) * (step or 1))


@contextmanager
def _hushed() -> Iterator[None]:
    """LiteRT announces its delegate straight to the standard error's descriptor, and has no switch for that."""
    kept = os.dup(STANDARD_ERROR)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), STANDARD_ERROR)
        yield
    finally:
        os.dup2(kept, STANDARD_ERROR)
        os.close(kept)
