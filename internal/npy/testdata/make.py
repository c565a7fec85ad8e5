"""Writes the .npy files of this directory with NumPy itself."""

import numpy as np
from numpy.lib.format import write_array


def save(name: str, array: np.ndarray, version: int = 1) -> None:
    with open(name + ".npy", "wb") as file:
        write_array(file, array, version=(version, 0))


cube = np.arange(24).reshape(2, 3, 4)
for version in (1, 2, 3):
    save(f"v{version}", cube.astype("<f4"), version)
save("big", cube.astype(">i2"))
save("fortran", np.asfortranarray(cube.astype(">f8")))
save("complex", np.array([1 + 2j, 3 - 4j], ">c8"))
save("bool", np.array([True, False]))
save("scalar", np.array(2.5))
save("empty", np.zeros((0, 3), "u1"))
save("half", np.zeros(2, "f2"))
save("records", np.zeros(2, [("x", "f4"), ("y", "i4")]))
