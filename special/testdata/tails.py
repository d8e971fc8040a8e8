"""Writes tails.csv.gz: each line is a function's name, its arguments, and its results by mpmath.

Tails come from hypergeometric series at high precision, and derivatives from
differences of those. Run it in this directory: python tails.py
"""

import gzip
import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import mpmath as mp

Row = tuple[str, Sequence[float | mp.mpf]]


def jet(f: Callable[..., mp.mpf], point: Sequence[float | mp.mpf], scales: Sequence[float]) -> list[mp.mpf]:
    """Returns f, its gradient and the upper triangle of its Hessian, by forward differences."""
    steps = [mp.mpf(s) * mp.mpf(10) ** -25 for s in scales]

    def moved(*axes: int) -> mp.mpf:
        return f(*(mp.mpf(v) + axes.count(i) * steps[i] for i, v in enumerate(point)))

    axes = range(len(point))
    centre, once = moved(), [moved(i) for i in axes]
    pairs = itertools.combinations_with_replacement(axes, 2)
    return [centre, *((once[i] - centre) / steps[i] for i in axes),
            *((moved(i, j) - once[i] - once[j] + centre) / steps[i] / steps[j] for i, j in pairs)]


def both(name: str, other: str, f: Callable[..., mp.mpf], point: Sequence[float | mp.mpf], scales: Sequence[float]) -> Iterator[Row]:
    """Yields the rows of the log tail f and of its complement."""
    known: dict[tuple[mp.mpf, ...], mp.mpf] = {}

    def direct(*args: mp.mpf) -> mp.mpf:
        if args not in known:
            known[args] = f(*args)
        return known[args]

    yield name, [*point, *jet(direct, point, scales)]
    yield other, [*point, *jet(lambda *args: mp.log1p(-mp.exp(direct(*args))), point, scales)]


def log_gamma_p(a: mp.mpf, x: mp.mpf) -> mp.mpf:
    return a * mp.log(x) - x - mp.loggamma(a + 1) + mp.log(mp.hyp1f1(1, a + 1, x, maxterms=10**7))


def fraction(term: Callable[[int], tuple[mp.mpf, mp.mpf]]) -> mp.mpf:
    """Returns a0/(b0 + a1/(b1 + ...)), doubling the depth until it settles."""
    last, depth = mp.mpf(0), 32
    while True:
        value = mp.mpf(0)
        for n in reversed(range(depth)):
            a, b = term(n)
            value = a / (b + value)
        if abs(value - last) < abs(value) * mp.mpf(10) ** -85:
            return value
        last, depth = value, 2 * depth


def log_gamma_q(a: mp.mpf, x: mp.mpf) -> mp.mpf:
    return a * mp.log(x) - x - mp.loggamma(a) + mp.log(fraction(lambda n: (n * (a - n) if n else 1, x + 2 * n + 1 - a)))


def log_beta_i(a: mp.mpf, b: mp.mpf, x: mp.mpf) -> mp.mpf:
    """Uses DLMF 8.17.22."""
    def term(n: int) -> tuple[mp.mpf, mp.mpf]:
        m = n // 2
        top = -(a + m) * (a + b + m) if n % 2 else m * (b - m)
        return (top * x / ((a + n - 1) * (a + n)) if n else 1), 1

    return a * mp.log(x) + b * mp.log1p(-x) - mp.log(a * mp.beta(a, b)) + mp.log(fraction(term))


def gamma_rows() -> Iterator[Row]:
    for a in 1e-12, 1e-3, 0.099, 0.101, 0.999, 1, 2.5, 7, 12.5, 39.5, 40.5, 300, 2e4, 1e6:
        edge = a + 3.5 + 2 * math.sqrt(a)
        xs = [a + z * math.sqrt(a) for z in (-140, -36, -5, -1, 0, 0.1, 1, 4, 36, 140)]
        for x in sorted({x for x in xs if x > 0} | {1e-30, 1e-6, 0.4, a / 3, edge * 0.999, edge * 1.001, 3 * a + 20, a + 690, 2 * a + 1e4}):
            if x < edge + 10:
                yield from both("LogGammaP", "LogGammaQ", log_gamma_p, (a, x), (a, x))
            else:
                yield from both("LogGammaQ", "LogGammaP", log_gamma_q, (a, x), (a, x))


def beta_rows() -> Iterator[Row]:
    """Keeps x at most ½. LogBetaC is the upper tail."""
    shapes = 1e-3, 0.5, 1, 6.5, 39, 42, 1e3, 1e6
    for a, b in [*itertools.product(shapes, shapes), (1e-10, 3), (0.099, 9), (0.099, 1e4), (0.101, 9), (0.5, 1e15), (50, 1e12), (1e-3, 7.1), (1, 12.1)]:
        n = a + b
        edge = (a + 3.5 + 2 * math.sqrt(a)) / n
        xs = [(a + z * math.sqrt(a * b / n)) / n for z in (-36, -3, 0.3, 5, 36)] + [1e-40, 0.01, 0.5, edge * 0.999, edge * 1.001, (a + 600) / n]
        for x in sorted(x for x in xs if 0 < x <= 0.5):
            if x < (a + 1) / (n + 2) or a < 100 and x < 2 * edge:
                yield from both("LogBetaI", "LogBetaC", log_beta_i, (a, b, x), (a, b, x))
            else:
                yield from both("LogBetaC", "LogBetaI", lambda a, b, x: log_beta_i(b, a, 1 - x), (a, b, x), (a, b, x))


def owen(h: mp.mpf, low: mp.mpf, high: mp.mpf) -> mp.mpf:
    """Integrates the integrand of Owen's T from low, at least 0, to high."""
    width = min(1 / (h * h * low + abs(h) + mp.mpf(10) ** -9), 1 + low)
    cuts = [low, *(c for c in (low + width * 4**k for k in range(-1, 16)) if c < high), high]
    area = mp.quad(lambda t: mp.exp(-h * h * (t * t - low * low) / 2) / (1 + t * t), cuts)
    return area * mp.exp(-h * h * (1 + low * low) / 2) / (2 * mp.pi)


def skew_rows() -> Iterator[Row]:
    with mp.workdps(40):
        for a, x in itertools.product((-1e6, -30, -1, -1e-3, 0, 0.4, 3, 200, 1e6), (-140, -36, -4, -0.5, -1e-4, 0)):
            z = mp.mpf(x)
            p = 2 * owen(z, mp.mpf(a), mp.inf) if a >= 0 else mp.ncdf(z) + 2 * owen(z, mp.mpf(0), mp.mpf(-a))
            yield "LogSkewNormCDF", [a, x, mp.log(p)]
            yield "LogSkewNormCDF", [-a, -x, mp.log1p(-p)]


def bessel_rows() -> Iterator[Row]:
    for x in map(mp.mpf, (1e-12, 1e-8, 1e-3, 0.5, 3, -3, 12, 24.9, 25.1, 60, 800, 1e6, 1e15)):
        log, ratio = mp.log(mp.besseli(0, x)), mp.besseli(1, x) / mp.besseli(0, x)
        yield "Bessel", [x, log, log - abs(x), ratio, 1 - ratio / x - ratio**2]


def main() -> None:
    mp.mp.dps = 130
    rows = itertools.chain(gamma_rows(), beta_rows(), skew_rows(), bessel_rows())
    lines = [",".join([name, *(repr(float(v)) for v in values)]) for name, values in rows]
    with gzip.GzipFile("tails.csv.gz", "wb", mtime=0) as file:
        file.write("\n".join(lines).encode())


if __name__ == "__main__":
    main()
