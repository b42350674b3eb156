"""Choosing between a GPU and the CPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from clintag.corpus.errors import ClintagError


def resolve_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise ClintagError(f"Unknown device {name!r}. Use auto, cpu or cuda.")
    if name == "cuda" and not torch.cuda.is_available():
        raise ClintagError("PyTorch finds no CUDA device. Install a CUDA build of torch, or use --device cpu.")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    try:
        # A build of torch lists any card, even one that it has no kernels for.
        torch.ones(1, device="cuda").sum().item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise ClintagError(
            f"PyTorch {torch.__version__} cannot run on this GPU ({cause}). "
            "Install a build for the card from pytorch.org, or use --device cpu."
        ) from error
    return torch.device("cuda")


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Half precision where the hardware supports it. An older CPU would emulate it, slowly."""
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    narrow = fastest_dtype(device)
    return torch.autocast(device.type, narrow) if narrow != torch.float32 else torch.autocast("cpu", enabled=False)


@contextmanager
def memory_guard() -> Iterator[None]:
    try:
        yield
    except torch.cuda.OutOfMemoryError as error:
        raise ClintagError(
            "The GPU ran out of memory. Lower schedule.batch_tokens in a settings file, or use --device cpu."
        ) from error
