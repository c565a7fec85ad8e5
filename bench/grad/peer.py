"""Times the kernels of this directory in JAX, at the same sizes: python peer.py."""

import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array


def conv2d(x: Array, weights: Array, bias: Array) -> Array:
    return jax.nn.relu(jax.lax.conv(x, weights, (1, 1), "VALID") + bias[:, None, None])


def jacobi2d(a: Array, b: Array) -> tuple[Array, Array]:
    def relax(dst: Array, s: Array) -> Array:
        return dst.at[1:-1, 1:-1].set(0.2 * (s[1:-1, 1:-1] + s[1:-1, :-2] + s[1:-1, 2:] + s[:-2, 1:-1] + s[2:, 1:-1]))

    def step(_: Array, grids: tuple[Array, Array]) -> tuple[Array, Array]:
        b = relax(grids[1], grids[0])
        return relax(grids[0], b), b

    return jax.lax.fori_loop(0, 20, step, (a, b))


def nbody(x: Array, v: Array, mass: Array) -> tuple[Array, Array]:
    d = x[:, None, :] - x[:, :, None]
    d2 = (d * d).sum(0) + 0.01
    v = v + 0.01 * (d * (mass / (d2 * jnp.sqrt(d2)))).sum(2)
    return x + 0.01 * v, v


def blackscholes(spot: Array, strike: Array, years: Array) -> tuple[Array, Array]:
    def cdf(d: Array) -> Array:
        k = 1 / (1 + 0.2316419 * jnp.abs(d))
        poly = k * (0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))))
        tail = 0.39894228 * jnp.exp(-0.5 * d * d) * poly
        return jnp.where(d > 0, 1 - tail, tail)

    spread = 0.3 * jnp.sqrt(years)
    d1 = (jnp.log(spot / strike) + (0.02 + 0.5 * 0.3 * 0.3) * years) / spread
    n1, n2, discounted = cdf(d1), cdf(d1 - spread), strike * jnp.exp(-0.02 * years)
    return spot * n1 - discounted * n2, discounted * (1 - n2) - spot * (1 - n1)


def floats(*shape: int) -> Array:
    return jnp.asarray(0.5 + np.random.default_rng(1).random(shape, np.float32))


POINTS = floats(16384, 1, 16)


def mixture(weights: Array, means: Array, scales: Array) -> Array:
    z = (POINTS - means) * scales
    return jax.nn.logsumexp(weights - 0.5 * (z * z).sum(2), 1).sum()


CASES: dict[str, tuple[Callable[..., Any], list[tuple[int, ...]]]] = {
    "dot": (jnp.dot, [(1 << 22,)] * 2),
    "gemm": (jnp.matmul, [(512, 512)] * 2),
    "conv2d": (conv2d, [(1, 32, 130, 130), (32, 32, 3, 3), (32,)]),
    "softmax": (jax.nn.softmax, [(1024, 1024)]),
    "jacobi2d": (jacobi2d, [(512, 512)] * 2),
    "nbody": (nbody, [(3, 2048), (3, 2048), (2048,)]),
    "blackscholes": (blackscholes, [(1 << 20,)] * 3),
    "mixture": (mixture, [(16,), (16, 16), (16, 16)]),
}


def best(f: Callable[..., Any], *args: Any) -> float:
    """Returns milliseconds."""
    times = []
    for _ in range(8):
        start = time.perf_counter()
        jax.block_until_ready(f(*args))
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def with_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """Is value_and_grad with a seed for each output, as FGrad is."""

    def both(seed: Any, *args: Array) -> tuple[Any, Any]:
        value, pull_back = jax.vjp(f, *args)
        return value, pull_back(seed)

    return jax.jit(both)


def main() -> None:
    print(f"{'kernel':13} {'value ms':>9} {'grad ms':>9}")
    for name, (f, shapes) in CASES.items():
        args, value = [floats(*shape) for shape in shapes], jax.jit(f)
        seed = jax.tree.map(jnp.ones_like, value(*args))
        print(f"{name:13} {best(value, *args):9.3f} {best(with_gradient(f), seed, *args):9.3f}")


if __name__ == "__main__":
    main()
