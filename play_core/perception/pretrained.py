"""Loads published models from a folder or the Hugging Face hub, never running code that comes with them."""

import hashlib
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from play_core.errors import BadInput, PlayError

if TYPE_CHECKING:
    import torch

_SAMPLED_WEIGHTS = 64


def load(loader: Callable[..., Any], name: str, contents: str, **options: Any) -> Any:
    """What a `from_pretrained` gives from a folder or the local cache, and from the hub only failing those.

    `contents` says, for the BadInput, what a folder must hold.
    """
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = Path(name).expanduser()
    is_folder = folder.is_dir()
    if not is_folder and name.startswith(("/", "~", ".")):
        raise BadInput(f"{name}: cannot load the model: no such folder; name one with {contents}")
    for local_only in (True,) if is_folder else (True, False):
        try:
            with warnings.catch_warnings(action="ignore"):
                return loader(str(folder) if is_folder else name, local_files_only=local_only, **options)
        except Exception as error:  # The hub, its HTTP client and safetensors share no base class.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
    raise BadInput(
        f"{name}: cannot load the model; check the name and the network, or name a folder with "
        f"{contents} ({cause:.120})"
    )


def load_weights(kind: Any, name: str, contents: str, device: "torch.device | None", **options: Any) -> Any:
    """A model of a transformers or diffusers class, from safetensors, ready to run if given a device."""
    model, report = load(
        kind.from_pretrained, name, contents, use_safetensors=True, output_loading_info=True, **options
    )
    # Both libraries fill in missing weights with random ones, and only log it.
    if missing := sorted(report["missing_keys"]):
        raise BadInput(f"{name}: lacks {len(missing)} weights, such as {missing[0]}; get the model again")
    if device is None:
        return model
    with running(name, device):
        return model.to(device, precision_of(device)).eval()


def precision_of(device: "torch.device") -> "torch.dtype":
    """bfloat16 where the hardware has it. Emulated, it is several times slower than float32."""
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # Intel's vector units have it too, but are quicker in float32.
        check = "_is_amx_tile_supported" if _is_intel() else "_is_avx512_bf16_supported"
        native = device.type == "cpu" and getattr(torch.cpu, check, bool)()
    return torch.bfloat16 if native else torch.float32


def _is_intel() -> bool:
    try:
        return "GenuineIntel" in Path("/proc/cpuinfo").read_text()
    except OSError:
        return False


@contextmanager
def running(name: str, device: "torch.device") -> Iterator[None]:
    """Without gradients, and with a lack of memory reported as a PlayError."""
    import torch

    try:
        with torch.no_grad():
            yield
    except torch.OutOfMemoryError:
        raise PlayError(f"{name}: {device} is out of memory; use device cpu") from None


def weights_digest(*models: Any) -> str:
    """Differs between models, and between precisions, whatever they are called. It samples every tensor."""
    digest = hashlib.sha256()
    for model in models:
        for name, tensor in model.state_dict().items():
            sample = tensor.flatten()[:: max(1, tensor.numel() // _SAMPLED_WEIGHTS)]
            digest.update(f"{name}{tuple(tensor.shape)}".encode() + sample.float().cpu().numpy().tobytes())
    return digest.hexdigest()
