"""ROCm's own reader, the library that its runtime loads code with, on our code objects.

`ROCM_COMGR` names a `libamd_comgr.so`, such as the one in conda-forge's `rocm-comgr`.
"""

import ctypes
import os
from collections.abc import Callable
from ctypes import byref, c_char_p, c_size_t, c_uint64, c_void_p

import pytest
import wavesmith
from conftest import ROOT

pytestmark = pytest.mark.skipif("ROCM_COMGR" not in os.environ, reason="ROCM_COMGR is not set")

EXECUTABLE, FAT_BINARY = 0x8, 0x10
SYMBOL_TYPE, SYMBOL_SIZE, SYMBOL_IS_UNDEFINED = 2, 3, 4
OBJECT, FUNCTION = 1, 2


class Found(ctypes.Structure):
    _fields_ = [("isa", c_char_p), ("size", c_size_t), ("offset", c_uint64)]


def call(name: str, *arguments: object) -> None:
    assert getattr(ctypes.CDLL(os.environ["ROCM_COMGR"]), f"amd_comgr_{name}")(*arguments) == 0, name


def handle(name: str, *arguments: object) -> c_uint64:
    call(name, *arguments, byref(result := c_uint64()))
    return result


def text(name: str, of: c_uint64) -> str:
    call(name, of, byref(size := c_size_t()), c_void_p())
    call(name, of, byref(size), buffer := ctypes.create_string_buffer(size.value))
    return buffer.value.decode()


def data(kind: int, contents: bytes) -> c_uint64:
    call("set_data", made := handle("create_data", kind), c_size_t(len(contents)), contents)
    return made


def metadata(code: c_uint64) -> Callable[..., str]:
    def look_up(*path: str | int) -> str:
        node = handle("get_data_metadata", code)
        for step in path:
            name, key = (
                ("metadata_lookup", step.encode()) if isinstance(step, str) else ("index_list_metadata", c_size_t(step))
            )
            node = handle(name, node, key)
        return text("get_metadata_string", node)

    return look_up


@pytest.mark.parametrize("target", ["gfx90a:xnack-", "gfx942:sramecc+:xnack+", "gfx1030", "gfx1100", "gfx1201"])
def test_it_reads_the_isa_name_symbols_and_metadata(target: str) -> None:
    code = wavesmith.compile(ROOT / "examples" / "saxpy.cl", target)
    (kernel,), loaded = wavesmith.inspect(code), data(EXECUTABLE, code)
    assert text("get_data_isa_name", loaded) == f"amdgcn-amd-amdhsa--{target}"
    for name, kind, size in [(kernel.name, FUNCTION, kernel.code_size), (f"{kernel.name}.kd", OBJECT, 64)]:
        symbol = handle("symbol_lookup", loaded, name.encode())
        found = [handle("symbol_get_info", symbol, it).value for it in (SYMBOL_TYPE, SYMBOL_SIZE, SYMBOL_IS_UNDEFINED)]
        assert found == [kind, size, False]
    entry = metadata(loaded)
    assert entry("amdhsa.target") == f"amdgcn-amd-amdhsa--{target}"
    assert entry("amdhsa.kernels", 0, ".symbol") == f"{kernel.name}.kd"
    assert entry("amdhsa.kernels", 0, ".vgpr_count") == str(kernel.vgprs)
    assert [entry("amdhsa.kernels", 0, ".args", 1, key) for key in (".offset", ".value_kind")] == ["8", "by_value"]


def test_it_finds_each_target_in_a_bundle() -> None:
    source, targets = ROOT / "examples" / "saxpy.cl", ["gfx90a:xnack-", "gfx90a:xnack+", "gfx1100"]
    bundle = wavesmith.compile(source, targets)
    wanted = (Found * len(targets))(*(Found(f"amdgcn-amd-amdhsa--{target}".encode()) for target in targets))
    call("lookup_code_object", data(FAT_BINARY, bundle), wanted, c_size_t(len(targets)))
    assert [bundle[it.offset :][: it.size] for it in wanted] == [wavesmith.compile(source, it) for it in targets]
