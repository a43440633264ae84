"""A Triton driver whose GPU is the emulator, and whose tensors stay in the host's memory."""

from __future__ import annotations

import functools
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from triton.backends.amd.driver import ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase, decompose_descriptor, expand_signature

from . import _native, _tensor_descriptor
from ._build import inspect
from ._device import Device, Module, Report
from ._errors import translated

# The same as under `wavesmith exec`.
_MULTIPROCESSORS = 8
_CYCLES_A_MILLISECOND = 10_000

# Threads that launch one kernel share its device, and may attach the same memory.
_LAUNCHING = threading.Lock()

_INTEGER_BYTES = {f"{sign}{bits}": max(bits // 8, 1) for sign in "iu" for bits in [1, 8, 16, 32, 64]}
_FLOAT_TYPES = {"fp16": "<f2", "bf16": "<f4", "fp32": "<f4", "f32": "<f4", "fp64": "<f8"}


class _Tensor(np.ndarray[Any, Any]):
    """A view of an array, with the methods of a PyTorch tensor that Triton and its autotuner call."""

    def data_ptr(self) -> int:
        return int(self.ctypes.data)

    def ptr_range(self) -> int:
        return _storage(self)[1]

    def stride(self, axis: int | None = None) -> int | tuple[int, ...]:
        strides = tuple(stride // self.itemsize for stride in self.strides)
        return strides if axis is None else strides[axis]

    def numel(self) -> int:
        return self.size

    def element_size(self) -> int:
        return self.itemsize

    def zero_(self) -> None:
        self[...] = 0

    def clone(self) -> NDArray[Any]:
        return self.copy()

    def copy_(self, other: NDArray[Any]) -> None:
        self[...] = other


def as_tensors(value: Any) -> Any:
    """An argument, with each NumPy array in it made to look like a tensor."""
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject or not value.dtype.isnative:
            raise TypeError(f"a kernel cannot read an array of {value.dtype}")
        return value.view(_Tensor)
    if isinstance(value, tuple):
        items = map(as_tensors, value)
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    return value


def _storage(tensor: Any) -> tuple[int, int, bool]:
    """The address and the size of the memory of which `tensor` is a view, and whether it may be written."""
    if isinstance(tensor, np.ndarray):
        is_writable = tensor.flags.writeable
        while isinstance(tensor.base, np.ndarray):
            tensor = tensor.base
        reaches = [(count - 1) * stride for count, stride in zip(tensor.shape, tensor.strides, strict=True)]
        size = sum(map(abs, reaches)) + tensor.itemsize if tensor.size else 0
        return tensor.ctypes.data + sum(reach for reach in reaches if reach < 0), size, is_writable
    if hasattr(tensor, "untyped_storage"):
        if tensor.device.type != "cpu":
            raise ValueError(f"the emulator takes tensors on the CPU, and this one is on {tensor.device}")
        storage = tensor.untyped_storage()
        return storage.data_ptr(), storage.nbytes(), True
    # `triton.reinterpret` wraps a tensor.
    if hasattr(tensor, "base"):
        return _storage(tensor.base)
    raise TypeError(f"the emulator takes NumPy arrays and PyTorch's CPU tensors, not a {type(tensor).__name__}")


def _regions(tensors: dict[str, Any]) -> list[tuple[int, int, bool, str]]:
    """The address, the size, the writability and the name of each stretch of memory. Those that overlap are joined."""
    regions: list[tuple[int, int, bool, str]] = []
    for start, size, is_writable, name in sorted((*_storage(tensor), name) for name, tensor in tensors.items()):
        if regions and start < sum(regions[-1][:2]):
            first, length, was_writable, names = regions.pop()
            regions.append(
                (first, max(length, start + size - first), was_writable or is_writable, f"{names} and {name}")
            )
        elif size:
            regions.append((start, size, is_writable, name))
    return regions


class _Descriptor(NamedTuple):
    base: Any
    encoded: bytes


def _flattened(name: str, kind: Any, value: Any, layouts: Iterator[Any], waves: int) -> Iterator[tuple[str, str, Any]]:
    """The name, the type and the value of each of the kernel's parameters that one argument becomes.

    On a chip with tensor copies, `layouts` has an item for each tensor descriptor.
    """
    if isinstance(kind, tuple):
        for index, (part, item) in enumerate(zip(kind, value, strict=True)):
            yield from _flattened(f"{name}[{index}]", part, item, layouts, waves)
    elif kind.startswith("tensordesc"):
        if layout := next(layouts, None):
            encoded = _tensor_descriptor.encode(value.base.data_ptr(), value.shape, value.strides, layout, waves)
            items = [_Descriptor(value.base, encoded), *value.shape, *value.strides]
        else:
            items = decompose_descriptor(value)
        for part, item in zip(expand_signature([kind], layout, "*tensordesc"), items, strict=True):
            yield name, part, item
    elif kind != "constexpr":
        yield name, kind, value


def _packed(kind: str, value: Any) -> bytes:
    if isinstance(value, _Descriptor):
        return value.encoded
    if kind.startswith("*"):
        address = value if isinstance(value, int) else 0 if value is None else as_tensors(value).data_ptr()
        return struct.pack("<Q", address)
    if kind in _INTEGER_BYTES:
        size = _INTEGER_BYTES[kind]
        return (int(value) % (1 << 8 * size)).to_bytes(size, "little")
    with np.errstate(over="ignore"):
        raw = bytes(np.array(value, _FLOAT_TYPES[kind]).tobytes())
    # Triton's own launcher makes a bf16 by dropping bits.
    return raw[2:] if kind == "bf16" else raw


@functools.lru_cache(maxsize=256)
def _loaded(code: bytes) -> tuple[Module, int, int, int]:
    """Tensors are attached for one launch, so each kernel can have a device to itself."""
    (kernel,) = inspect(code)
    return Device().load(code), kernel.vgprs, kernel.scratch_size // 4, kernel.max_workgroup_size


class _Launcher:
    def __init__(self, source: Any, metadata: Any) -> None:
        self.signature = dict(source.signature)
        self.metadata = metadata

    def __call__(self, x: int, y: int, z: int, _stream: int, module: Module, _packed_metadata: Any, *rest: Any) -> None:
        from triton.runtime import driver

        details, enter, leave, *arguments = rest
        # Each of Triton's programs is a cluster.
        x *= self.metadata.num_ctas
        named = zip(self.signature.items(), arguments, strict=True)
        layouts = iter(getattr(self.metadata, "tensordesc_meta", None) or [])
        waves = self.metadata.num_warps
        parameters = [it for (name, kind), value in named for it in _flattened(str(name), kind, value, layouts, waves)]
        for purpose in ["global", "profile"]:
            size = x * y * z * getattr(self.metadata, f"{purpose}_scratch_size")
            scratch = _aligned(size, getattr(self.metadata, f"{purpose}_scratch_align")) if size else None
            parameters.append((f"the {purpose} scratch memory", "*u8", scratch))
        if enter:
            enter(details)
        if x * y * z:
            driver.active.launch(module, (x, y, z), self.metadata, parameters)
        if leave:
            leave(details)


def _aligned(size: int, alignment: int) -> NDArray[np.uint8]:
    padded = np.zeros(size + alignment, np.uint8)
    return padded[-padded.ctypes.data % alignment :][:size]


class _Event:
    """What `triton.testing.do_bench` times with."""

    def __init__(self, driver: Driver, enable_timing: bool = True) -> None:
        self.driver = driver
        self.cycles = 0

    def record(self) -> None:
        self.cycles = self.driver.cycles

    def elapsed_time(self, end: _Event) -> float:
        return (end.cycles - self.cycles) / _CYCLES_A_MILLISECOND


class Driver(DriverBase):  # type: ignore[misc]
    launcher_cls = _Launcher

    def __init__(self, target: str, checks: dict[str, Any]) -> None:
        with translated():
            self.processor, self.wave_size, self.lds_size, self.max_occupancy = _native.describe_target(target)
        self.checks = checks
        self.utils = self
        self.cycles = 0
        self.last_report: Report | None = None
        self.attached: list[Any] = []

    def launch(
        self, module: Module, grid: Sequence[int], metadata: Any, parameters: list[tuple[str, str, Any]]
    ) -> None:
        tensors = {name: it for name, kind, it in parameters if kind[0] == "*" and not isinstance(it, int | None)}
        tensors |= {f"attached tensor {index}": tensor for index, tensor in enumerate(self.attached)}
        native = module.device._native
        with _LAUNCHING, ExitStack() as attachments, translated():
            for region in _regions(tensors):
                attachments.callback(native.detach, native.attach(*region))
            self.last_report = module.launch(
                *[_packed(kind, value) for _, kind, value in parameters],
                grid=grid,
                block=metadata.num_warps * metadata.warp_size,
                lds=metadata.shared,
                cooperative=metadata.launch_cooperative_grid,
                cluster=metadata.num_ctas,
                **self.checks,
            )
            self.cycles += self.last_report.cycles

    def load_binary(self, _name: str, code: bytes, _lds: int, _device: str) -> tuple[None, Module, int, int, int]:
        # With no handle for the module, Triton never asks a later driver to unload it.
        return None, *_loaded(code)

    def get_device_properties(self, _device: object = None) -> dict[str, Any]:
        return {
            "arch": self.processor,
            "warpSize": self.wave_size,
            "max_shared_mem": self.lds_size,
            "max_num_regs": 1 << 16,
            "max_threads_per_sm": 4 * self.max_occupancy * self.wave_size,
            "multiprocessor_count": _MULTIPROCESSORS,
            "sm_clock_rate": _CYCLES_A_MILLISECOND,
            "mem_clock_rate": _CYCLES_A_MILLISECOND,
            "mem_bus_width": 512,
            "cooperativeLaunch": 1,
        }

    def get_benchmarker(self) -> Callable[..., Any]:
        def benchmark(call: Callable[[], object], *, quantiles: Sequence[float] | None = None, **_: object) -> Any:
            before = self.cycles
            call()
            time = (self.cycles - before) / _CYCLES_A_MILLISECOND
            return [time] * len(quantiles) if quantiles else time

        return benchmark

    @classmethod
    def is_active(cls) -> bool:
        return True

    def map_python_to_cpp_type(self, kind: str) -> str:
        return str(ty_to_cpp(kind))

    def get_current_target(self) -> Any:
        return GPUTarget("hip", self.processor, self.wave_size)

    def get_current_device(self) -> str:
        """Triton keeps compiled kernels under this, so it differs for each chip."""
        return self.processor

    def get_current_stream(self, _device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_device_interface(self) -> Any:
        return SimpleNamespace(Event=functools.partial(_Event, self), synchronize=lambda: None)

    def get_empty_cache_for_benchmark(self) -> None:
        """The cycle model has no cache to clear."""

    def clear_cache(self, _cache: None) -> None:
        pass
