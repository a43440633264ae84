"""One training step of a small network, which tinygrad runs on the emulator and NumPy checks.

tinygrad's NULL device renders and compiles for any GPU. Here it gets real memory, and programs that run.
With the argument `hook`, this installs wavesmith's compilers. Otherwise the environment must choose them.
"""

import os
import struct
import sys
from typing import Any

import numpy as np
import wavesmith
import wavesmith.tinygrad
from tinygrad import Context, Tensor, nn
from tinygrad.runtime import ops_null
from tinygrad.runtime.support.elf import elf_loader

listings: list[str] = []


class Program:
    def __init__(self, device: object, compiled: Any) -> None:
        self.code = compiled.lib
        (kernel,) = wavesmith.inspect(self.code)
        listings.append(wavesmith.disassemble(self.code))
        # What tinygrad's AMD loader takes for granted.
        image, sections, relocations = elf_loader(self.code)
        places = {section.name: section.header.sh_addr for section in sections}
        lds, _, arguments_size, entry = struct.unpack_from("<III4xq", image, places[".rodata"])
        assert not relocations and lds == kernel.lds_size and places[".rodata"] + entry == places[".text"]
        assert arguments_size <= 8 * len(compiled.signature)

    def __call__(self, *buffers: Any, global_size: Any, local_size: Any = None, vals: Any = (), **_: Any) -> float:
        wavesmith.run(self.code, *buffers, *vals, grid=global_size, block=local_size or 1)
        return 0.0


def emulate() -> None:
    allocator = ops_null.NullAllocator
    allocator._alloc = lambda _, size, options: np.zeros(size, np.uint8)
    allocator._copyin = lambda _, to, source: np.copyto(to, np.frombuffer(source, np.uint8))
    allocator._copyout = lambda _, to, source: np.copyto(np.frombuffer(to, np.uint8), source)
    allocator._offset = lambda _, buffer, size, offset: buffer[offset : offset + size]
    ops_null.NullProgram = Program


def main() -> None:
    emulate()
    if sys.argv[1:] == ["hook"]:
        wavesmith.tinygrad.install()
    random = np.random.default_rng(0)
    x, w1, w2 = (random.normal(0, 0.5, shape).astype(np.float32) for shape in [(16, 24), (24, 32), (32, 10)])
    labels, rate = random.integers(0, 10, 16, np.int32), 0.1

    weights = [Tensor(w1), Tensor(w2)]
    optimizer = nn.optim.SGD(weights, lr=rate)
    with Context(TRAINING=1):
        loss = ((Tensor(x) @ weights[0]).relu() @ weights[1]).sparse_categorical_crossentropy(Tensor(labels))
        loss.backward()
        loss.realize(*optimizer.schedule_step())

    hidden = np.maximum(x @ w1, 0)
    odds = np.exp(hidden @ w2)
    chances = odds / odds.sum(1, keepdims=True)
    slope = (chances - np.eye(10)[labels]) / 16
    np.testing.assert_allclose(loss.item(), -np.log(chances[np.arange(16), labels]).mean(), 1e-5)
    np.testing.assert_allclose(weights[1].numpy(), w2 - rate * hidden.T @ slope, 1e-4, 1e-6)
    np.testing.assert_allclose(weights[0].numpy(), w1 - rate * x.T @ (slope @ w2.T * (hidden > 0)), 1e-4, 1e-6)

    # Matrix instructions, the device library, and the workgroup size, which only the HIP renderer can ask for.
    square = random.normal(0, 1, (32, 32)).astype(np.float16)
    product = Tensor(square).matmul(Tensor(square), dtype="float32").numpy()
    np.testing.assert_allclose(product, square.astype(float) @ square.astype(float), 1e-4, 1e-4)
    assert any("v_wmma" in listing or "v_mfma" in listing for listing in listings)
    np.testing.assert_allclose(Tensor(x * 1e3).sin().numpy(), np.sin(x * 1e3), 0, 1e-3)
    with Context(NOLOCALS=int("HIP" in os.environ["DEV"])):
        np.testing.assert_allclose((Tensor(w1) + 1).numpy(), w1 + 1)
    print(len(listings), "kernels agree")


if __name__ == "__main__":
    main()
