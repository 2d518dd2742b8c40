"""Pretrained weights from timm's pages on the Hugging Face Hub, through its own client."""

_FILE = "model.safetensors"
# The revisions behind the profiles. Any other model is taken from its main branch.
_REVISIONS = {
    "resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "resnet50.a1_in1k": "767268603ca0cb0bfe326fa87277f19c419566ef",
    "vit_small_patch14_dinov2.lvd142m": "4610ca143709d58a633b6397a74412c2c3842454",
}


def find_weights(name: str) -> str | None:
    """The path of a model's weights, if they are on disk."""
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(f"timm/{name}", _FILE, revision=_REVISIONS.get(name))
    return path if isinstance(path, str) else None


def stored_weights(name: str) -> str:
    """The path of weights that `obtain_weights` has fetched."""
    if not (path := find_weights(name)):
        raise FileNotFoundError(f"the pretrained weights timm/{name} are not on this machine")
    return path


def obtain_weights(name: str) -> str | None:
    """Fetch a model's weights unless they are on disk. If that fails, say why."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    if find_weights(name):
        return None
    repository, revision = f"timm/{name}", _REVISIONS.get(name)
    try:
        # A download retries for half a minute before it admits that there is no network.
        get_hf_file_metadata(hf_hub_url(repository, _FILE, revision=revision))
        hf_hub_download(repository, _FILE, revision=revision)
    except Exception as error:  # Its releases use different HTTP libraries, with no common error.
        return (
            f"the pretrained weights timm/{name} could not be downloaded ({type(error).__name__}). "
            "Run again with access to the Hugging Face Hub, or point HF_HOME at a copy."
        )
    return None
