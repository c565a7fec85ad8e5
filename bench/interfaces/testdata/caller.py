"""Does what caller.c does, from Python. It needs examples/python on its path."""

import ctypes
import sys
import timeit

import numpy as np
from saxpy import bind

path, function, n, numbers, code, bits = sys.argv[1:]
x, y = np.random.default_rng(1).random((2, int(n), int(numbers)), np.float32)
result = np.zeros((), ("float" if code == "2" else "int") + bits)
call = bind(ctypes.CDLL(path), function.removeprefix("weft_"), x, y, result)
calls = 1 + 200000 // (int(n) + 1000)
print(min(timeit.repeat(call, number=calls, repeat=15)) / calls * 1e9)
