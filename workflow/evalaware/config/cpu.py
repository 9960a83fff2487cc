"""What this machine's processor can do, found without importing torch. Only Linux says."""

from functools import cache
from pathlib import Path

CPU_INFO = Path("/proc/cpuinfo")


def has_native_bfloat16() -> bool:
    return not {"avx512_bf16", "amx_bf16"}.isdisjoint(_words())


def is_amd() -> bool:
    return "AuthenticAMD" in _words()


@cache
def _words() -> frozenset[str]:
    return frozenset(CPU_INFO.read_text().split() if CPU_INFO.is_file() else [])
