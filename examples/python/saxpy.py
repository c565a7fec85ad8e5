"""Calls a Weft kernel on NumPy arrays, without copying them.

PyTorch and CuPy arrays do as well, and if they are on the GPU, the kernel runs there.

    go run ./cmd/weft build -lib -o libsaxpy.so bench/kernels/saxpy.go
    python3 examples/python/saxpy.py ./libsaxpy.so
"""

import ctypes
import sys
from collections.abc import Callable

import numpy as np

capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def bind(library: ctypes.CDLL, name: str, *arrays: np.ndarray) -> Callable[[], None]:
    """Returns what calls a kernel on its arguments, which arrays for its results follow.

    Describing the arrays takes far longer than a small call, so keep the result to call it again.
    """
    capsules = [array.__dlpack__() for array in arrays]
    tensors = (ctypes.c_void_p * len(arrays))(*(capsule_pointer(c, b"dltensor") for c in capsules))
    tensors.owners = capsules  # these keep the tensors alive
    message = ctypes.create_string_buffer(256)
    function = library["weft_" + name]
    arguments = tensors, len(arrays), message, ctypes.c_size_t(len(message))

    def call() -> None:
        if function(*arguments):
            raise ValueError(message.value.decode(errors="replace"))

    return call


def main() -> None:
    library = ctypes.CDLL(sys.argv[1])
    a, x, y = np.array(2, np.float32), np.arange(4, dtype=np.float32), np.ones(4, np.float32)
    bind(library, "saxpy", a, x, y)()
    print(y)
    try:
        bind(library, "saxpy", a, x[::2], y)()
    except ValueError as error:
        print(error)


if __name__ == "__main__":
    main()
