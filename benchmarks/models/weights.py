"""Pretrained weights from timm's pages on the Hugging Face Hub."""

import requests

_FILE = "model.safetensors"
_PATIENCE = 5  # seconds


def find_weights(name: str) -> str | None:
    """The path of a model's weights, if they are on disk."""
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(f"timm/{name}", _FILE)
    return path if isinstance(path, str) else None


def stored_weights(name: str) -> str:
    """The path of weights that `obtain_weights` has fetched."""
    if not (path := find_weights(name)):
        raise FileNotFoundError(f"the pretrained weights timm/{name} are not on this machine")
    return path


def obtain_weights(name: str) -> str | None:
    """Fetch a model's weights unless they are on disk. If that fails, say why."""
    from huggingface_hub import hf_hub_download, hf_hub_url

    if find_weights(name):
        return None
    try:
        # The hub's client retries for half a minute before it admits that there is no network.
        url = hf_hub_url(f"timm/{name}", _FILE)
        requests.head(url, timeout=(_PATIENCE, None)).raise_for_status()
        hf_hub_download(f"timm/{name}", _FILE)
    except OSError as error:
        return (
            f"the pretrained weights timm/{name} could not be downloaded ({type(error).__name__}). "
            "Run again with access to the Hugging Face Hub, or point HF_HOME at a copy."
        )
    return None
