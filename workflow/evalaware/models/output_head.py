"""What the residual stream says to the output head directly, past every later block."""

import numpy as np
import torch
from numpy.typing import NDArray

from evalaware.models.hooks import editing, running_only
from evalaware.models.model import Model

LONG = 1024.0  # beside a state of this length, the final norm's epsilon is nothing
ROWS_AT_ONCE = 256


@torch.inference_mode()
def token_directions(model: Model) -> NDArray:
    """Return [token, width]: the direction in the last layer that raises each token's logit above the average one.

    Every axis has the same length, so the final norm scales them alike, and its gain and centring are read off.
    """
    axes = LONG * torch.eye(model.width)
    logits = [_logits(model, part) for part in axes.split(ROWS_AT_ONCE)]
    directions = np.concatenate(logits)
    directions -= _logits(model, torch.zeros(1, model.width))
    directions -= directions.mean(axis=1, keepdims=True)
    return directions.T


def _logits(model: Model, states: torch.Tensor) -> NDArray:
    tokens = torch.zeros((len(states), 1), dtype=torch.long, device=model.device)

    def replaced(layer: int, hidden: torch.Tensor) -> torch.Tensor:
        return states.to(hidden) if layer == model.depth else hidden

    with editing(model, replaced), running_only(model, range(0)):
        normed = model.decoder(input_ids=tokens, use_cache=False)[0][:, 0]
    return model.network.get_output_embeddings()(normed).float().cpu().numpy()
