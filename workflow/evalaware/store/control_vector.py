"""llama.cpp's control vectors. Its `direction.n` is added after the block with index n, which is our layer n + 1."""

from base64 import b64decode, b64encode
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from evalaware.errors import UserError
from evalaware.store.files import drafting

SUFFIX = ".gguf"
FIRST_LAYER = 2  # llama.cpp has no `direction.0`
# llama.cpp refuses any other tensor, so what makes the file a whole direction lies among its metadata.
ARRAYS, ABOUT = "evalaware.arrays", "evalaware.about"


def write(path: Path, added: Mapping[int, NDArray], arrays: dict[str, NDArray], about: str) -> None:
    """`added` has the vector to add at each layer. `read` gives back the `arrays` and `about`."""
    from gguf import GGUFWriter

    if min(added) < FIRST_LAYER:
        raise UserError(f"llama.cpp cannot steer layer {min(added)}. Choose layers from {FIRST_LAYER} up.")
    with drafting(path) as draft:
        writer = GGUFWriter(draft, "controlvector")
        writer.add_uint32("controlvector.layer_count", len(added))
        writer.add_string(ABOUT, about)
        writer.add_string(ARRAYS, b64encode(save({n: np.ascontiguousarray(a) for n, a in arrays.items()})).decode())
        for layer, vector in added.items():
            writer.add_tensor(f"direction.{layer - 1}", vector)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


def read(path: Path) -> tuple[dict[str, NDArray], str]:
    from gguf import GGUFReader

    fields = GGUFReader(path).fields
    return load(b64decode(fields[ARRAYS].contents())), fields[ABOUT].contents()


def is_gguf(path: Path) -> bool:
    """The content decides, since earlier releases wrote safetensors under any name."""
    with path.open("rb") as file:
        return file.read(4) == b"GGUF"
