"""Images and samplers as arguments, from Python and on the command line."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
import wavesmith
from conftest import COMMAND, Shell

HALVE = """
kernel void halve(read_only image2d_t photo, sampler_t sampler, write_only image2d_t small) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(small, at, read_imagef(photo, sampler, convert_float2(2 * at + 1)));
}
"""
PHOTO = np.random.default_rng(1).integers(0, 256, (6, 8, 4), dtype=np.uint8)
HALVED = PHOTO.reshape(3, 2, 4, 2, 4).mean(axis=(1, 3))[..., [2, 1, 0, 3]] / 255


def test_an_image_is_read_and_written() -> None:
    code = wavesmith.compile(HALVE, "gfx1100", language="opencl")
    small = np.zeros((3, 4, 4), np.float32)
    photo = wavesmith.Image(PHOTO, "bgra-norm")
    wavesmith.run(code, photo, wavesmith.Sampler("linear"), wavesmith.Image(small, "rgba"), block=(4, 3))
    np.testing.assert_allclose(small, HALVED, atol=1e-6)


def test_wrong_images_and_samplers_name_their_argument() -> None:
    code = wavesmith.compile(HALVE, "gfx1100", language="opencl")
    image, sampler = wavesmith.Image(PHOTO, "rgba-norm"), wavesmith.Sampler()
    cases: list[tuple[tuple[Any, ...], str]] = [
        ((PHOTO, sampler, image), r"argument 0 \(photo\)"),
        ((image, wavesmith.Sampler(addressing="repeat"), image), r"argument 1 \(sampler\).*normalized"),
        ((image, sampler, wavesmith.Image(PHOTO[0], "rgba-norm")), r"argument 2 \(small\).*height, width, 4"),
    ]
    for arguments, words in cases:
        with pytest.raises(wavesmith.ArgumentError, match=words):
            wavesmith.run(code, *arguments)


def test_the_command_takes_npy_files_as_images(shell: Shell, tmp_path: Path) -> None:
    (tmp_path / "halve.cl").write_text(HALVE)
    np.save(tmp_path / "photo.npy", PHOTO)
    arguments = ["image=bgra-norm,in=photo.npy", "sampler=linear", "image=rgba,out=small.npy:3x4x4xf32"]
    shell(COMMAND, "run", "halve.cl", "--mcpu", "gfx1201", "--block", "4,3", *arguments)
    np.testing.assert_allclose(np.load(tmp_path / "small.npy"), HALVED, atol=1e-6)
