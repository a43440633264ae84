"""A tinygrad program that knows nothing of wavesmith. `DEV=HIP wavesmith exec -- python on_gpu.py` runs it."""

from tinygrad import Tensor

print((Tensor([[1.0, 2.0], [3.0, 4.0]]) @ Tensor([1.0, 1.0])).softmax().tolist())
