"""Writes families.csv.gz: each line is a family's name, its arguments, a value, and there the logs of the
density, the distribution function and the survival function, by mpmath from the textbook formulas.

The values run out to probabilities below 1e-300 on both sides, as far as a float64 goes. The largest shapes have a
scale of 1, since they would magnify the one rounding of x/scale a million times.

Run it in this directory: python -B families.py. Given the names of some families, it writes only their lines anew.
"""

import gzip
import itertools
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import mpmath as mp
from mpmath import exp, expm1, log, log1p, loggamma, mpf, pi, sqrt

sys.path.append("../../special/testdata")
from tails import log_beta_i, log_gamma_p, log_gamma_q, owen

Pair = tuple[mpf, mpf]
SHAPES = 1e-3, 0.3, 1, 2.5, 40, 1e3, 1e6
FEW = 1e-3, 0.6, 7, 1e3, 1e6
DROPS = 0.02, 0.7, 4, 15, 50, 230, 690, 720  # of the log-density from its top


@dataclass
class Family:
    name: str
    arguments: Sequence[tuple[float, ...]]
    # Spreads the real line over the support, so that the density has one peak on it. Counts have none.
    spread: Callable[..., mpf] | None
    density: Callable[..., mpf]
    tails: Callable[..., Pair]


def lower(tail: mpf) -> Pair:
    return tail, log(-expm1(tail)) if tail > -1 else log1p(-exp(tail)) if tail > -1e4 else mpf(0)


def upper(tail: mpf) -> Pair:
    return lower(tail)[::-1]


def symmetric(z: mpf, beyond: Callable[[mpf], mpf]) -> Pair:
    return (lower if z < 0 else upper)(log(beyond(abs(z))))


def normal_tails(z: mpf) -> Pair:
    return symmetric(z, lambda z: mp.ncdf(-z))


def log_phi(z: mpf) -> mpf:
    return -z * z / 2 - log(2 * pi) / 2


def log_beta(a: mpf, b: mpf) -> mpf:
    return loggamma(a) + loggamma(b) - loggamma(a + b)


def log_choose(n: mpf, k: mpf) -> mpf:
    return -log(n + 1) - log_beta(k + 1, n - k + 1)


def gamma_tails(a: mpf, x: mpf) -> Pair:
    return lower(log_gamma_p(a, x)) if x < a + 14 + 2 * sqrt(a) else upper(log_gamma_q(a, x))


def beta_tails(a: mpf, b: mpf, x: mpf) -> Pair:
    return lower(log_beta_i(a, b, x)) if x < (a + 1) / (a + b + 2) else upper(log_beta_i(b, a, 1 - x))


def skew_tails(z: mpf, a: mpf) -> Pair:
    if z > 0 and a > 0 and z < 0.5:
        with mp.workdps(40):
            return lower(log(mp.ncdf(z) - 2 * owen(z, mpf(0), a)))
    if z > 0 or z > -0.5 and a < 0:
        return skew_tails(-z, -a)[::-1]
    with mp.workdps(25):
        return lower(log(2 * owen(z, a, mp.inf) if a >= 0 else mp.ncdf(z) + 2 * owen(z, mpf(0), -a)))


def shaped(z: mpf, shape: mpf) -> mpf:
    return log1p(shape * z) / shape if shape else z


def unshaped(t: mpf, shape: mpf) -> mpf:
    return expm1(shape * t) / shape if shape else t


def gen_gamma(x: mpf, mu: mpf, sigma: mpf, q: mpf) -> mpf:
    w = (log(x) - mu) / sigma
    if q == 0:
        return log_phi(w) - log(sigma * x)
    with mp.workdps(100):
        k = 1 / (q * q)
        return log(abs(q) / (sigma * x)) + k * log(k) + k * (q * w - exp(min(q * w, 1e4))) - loggamma(k)


def gen_gamma_tails(x: mpf, mu: mpf, sigma: mpf, q: mpf) -> Pair:
    w = (log(x) - mu) / sigma
    if q == 0:
        return normal_tails(w)
    if abs(q) > 1e-3:
        below, above = gamma_tails(1 / (q * q), exp(q * w) / (q * q))
        return (below, above) if q > 0 else (above, below)
    # The incomplete gamma function of so large a shape is slow, so integrate the density of log(x).
    top, side = gen_gamma(exp(w), mpf(0), mpf(1), q) + w, -1 if w < 0 else 1
    with mp.workdps(25):
        cuts = [w + side * c / (1 + abs(w)) for c in (0, 2, 10, 60)]
        area = abs(mp.quad(lambda u: exp(gen_gamma(exp(u), mpf(0), mpf(1), q) + u - top), cuts))
    return (lower if w < 0 else upper)(log(area) + top)


def wald_tails(x: mpf, mean: mpf, shape: mpf) -> Pair:
    r = sqrt(shape / x)
    mirror = exp(2 * shape / mean) * mp.ncdf(-r * (x / mean + 1))
    return lower(log(mp.ncdf(r * (x / mean - 1)) + mirror)) if x < mean else upper(log(mp.ncdf(r * (1 - x / mean)) - mirror))


def von_mises(x: mpf, mean: mpf, k: mpf) -> mpf:
    return k * mp.cos(x - mean) - log(2 * pi * mp.besseli(0, k))


def von_mises_tails(x: mpf, mean: mpf, k: mpf) -> Pair:
    end = -pi if x < mean else pi
    with mp.workdps(30):
        cuts = [x + (end - x) * c for c in (0, *(mpf(4) ** n for n in range(-9, 1)))]
        area = abs(mp.quad(lambda u: exp(k * (mp.cos(u - mean) - mp.cos(x - mean))), cuts))
    return (lower if x < mean else upper)(log(area) + von_mises(x, mean, k))


def beta_binomial(x: mpf, n: mpf, a: mpf, b: mpf) -> mpf:
    return log_choose(n, x) + log_beta(a + x, b + n - x) - log_beta(a, b)


@cache
def beta_binomial_terms(n: mpf, a: mpf, b: mpf) -> list[mpf]:
    return [exp(beta_binomial(mpf(k), n, a, b)) for k in range(int(n) + 1)]


def beta_binomial_tails(x: mpf, n: mpf, a: mpf, b: mpf) -> Pair:
    terms = beta_binomial_terms(n, a, b)
    below, above = mp.fsum(terms[: int(x) + 1]), mp.fsum(terms[int(x) + 1 :])
    return lower(log(below)) if below < above else upper(log(above))


def tweedie_sum(x: mpf, mean: mpf, dispersion: mpf, power: mpf, side: Callable[..., mpf], log_part: Callable[[mpf, mpf], mpf]) -> mpf:
    """Returns the sum, over a Poisson number of gamma variables from 1 up, of its chance times exp(log_part(shape, x/scale))."""
    count, own = (m ** (2 - power) / (dispersion * (2 - power)) for m in (mean, x))
    shape, z = (2 - power) / (power - 1), x / (dispersion * (power - 1) * mean ** (power - 1))
    first, total = max(1, int(side(count, count ** (power - 1) * own ** (2 - power) * (x / mean) ** ((2 - power) * (power - 1))))), mpf(0)
    for counts in itertools.count(first), range(first - 1, 0, -1):
        for n in counts:
            term = exp(n * log(count) - count - loggamma(n + 1) + log_part(n * shape, z))
            total += term
            if term < total * 1e-25:
                break
    return total


def tweedie_zero(mean: mpf, dispersion: mpf, power: mpf) -> mpf:
    return -(mean ** (2 - power)) / (dispersion * (2 - power))


def tweedie(x: mpf, mean: mpf, dispersion: mpf, power: mpf) -> mpf:
    if x == 0:
        return tweedie_zero(mean, dispersion, power)
    return log(tweedie_sum(x, mean, dispersion, power, lambda _, given_x: given_x, lambda a, z: a * log(z) - z - loggamma(a)) / x)


def tweedie_tails(x: mpf, mean: mpf, dispersion: mpf, power: mpf) -> Pair:
    if x == 0:
        return lower(tweedie_zero(mean, dispersion, power))
    with mp.workdps(40):
        if x < mean and tweedie_zero(mean, dispersion, power) < -1:
            return lower(log(exp(tweedie_zero(mean, dispersion, power)) + tweedie_sum(x, mean, dispersion, power, min, lambda a, z: gamma_tails(a, z)[0])))
        return upper(log(tweedie_sum(x, mean, dispersion, power, max, lambda a, z: gamma_tails(a, z)[1])))


def tweedie_values(mean: float, dispersion: float, power: float) -> set[float]:
    sd = math.sqrt(dispersion * mean**power)
    return {x for x in (0, mean * 1e-30, mean / 100, *(mean + k * sd for k in (-20, -3, -0.3, 0.1, 2, 10, 100))) if x >= 0}


def line(t: mpf, location: mpf, scale: mpf, *_: mpf) -> mpf:
    return location + scale * mp.sinh(t)


def ray(t: mpf, *_: mpf) -> mpf:
    return exp(t)


PLACES = [(0, 1), (-3.5, 0.7), (1e9, 1e3), (0, 1e-200)]
SCALED = [(s, 1) for s in SHAPES] + [(0.5, 3e-7), (3.3, 81.9), (0.01, 1e100)]
TAILS = 0, 1e-12, 1e-3, -1e-3, 0.3, -0.3, -0.9, 2, 40, 1e3, 1e6
FAMILIES = [
    Family("tweedie", [(1, d, p) for p in (1.001, 1.05, 1.5, 1.9) for d in (0.01, 1, 100)] + [(1, 1, 1.999), (1, 1e-4, 1.3), (250, 17, 1.52), (1e-9, 1e-3, 1.7)],
           ray, tweedie, tweedie_tails),
    Family("normal", PLACES, line, lambda x, m, s: log_phi((x - m) / s) - log(s), lambda x, m, s: normal_tails((x - m) / s)),
    Family("student_t", [(0, 1, s) for s in SHAPES] + [(5, 0.3, 4)], line,
           lambda x, m, s, n: -log_beta(n / 2, 0.5) - log(n) / 2 - log(s) - (n + 1) / 2 * log1p(((x - m) / s) ** 2 / n),
           lambda x, m, s, n: symmetric((x - m) / s, lambda z: exp(beta_tails(n / 2, mpf(0.5), n / (n + z * z))[0]) / 2)),
    Family("cauchy", PLACES, line, lambda x, m, s: -log(pi * s * (1 + ((x - m) / s) ** 2)),
           lambda x, m, s: symmetric((x - m) / s, lambda z: mp.atan2(1, z) / pi)),
    Family("logistic", PLACES, line, lambda x, m, s: -log(4 * s * mp.cosh((x - m) / s / 2) ** 2),
           lambda x, m, s: symmetric((x - m) / s, lambda z: 1 / (1 + exp(z)))),
    Family("laplace", PLACES, line, lambda x, m, s: -log(2 * s) - abs(x - m) / s,
           lambda x, m, s: symmetric((x - m) / s, lambda z: exp(-z) / 2)),
    Family("skew_normal", [(0, 1, a) for a in (-1e6, -4, 0, 1e-3, 1e3, 1e6)] + [(2, 0.3, 1.5)], line,
           lambda x, m, s, a: log(2 / s) + log_phi((x - m) / s) + normal_tails(a * (x - m) / s)[0],
           lambda x, m, s, a: skew_tails((x - m) / s, a)),
    Family("gumbel", PLACES, lambda t, m, s: m + s * t, lambda x, m, s: -log(s) - (x - m) / s - exp((m - x) / s),
           lambda x, m, s: lower(-exp((m - x) / s))),
    Family("gev", [(0, 1, s) for s in TAILS] + [(3.9, 0.2, 0.05)], lambda t, m, s, k: m + s * unshaped(t, k),
           lambda x, m, s, k: -log(s) - (1 + k) * shaped((x - m) / s, k) - exp(-shaped((x - m) / s, k)),
           lambda x, m, s, k: lower(-exp(-shaped((x - m) / s, k)))),
    Family("exponential", [(1,), (3e-7,), (7e5,)], ray, lambda x, r: log(r) - r * x, lambda x, r: upper(-r * x)),
    Family("gamma", SCALED, ray, lambda x, a, r: a * log(r) + (a - 1) * log(x) - r * x - loggamma(a),
           lambda x, a, r: gamma_tails(a, r * x)),
    Family("weibull", SCALED, ray, lambda x, k, s: log(k / s) + (k - 1) * log(x / s) - (x / s) ** k,
           lambda x, k, s: upper(-((x / s) ** k))),
    Family("lognormal", [(0, s) for s in SHAPES] + [(12, 0.4)], ray, lambda x, m, s: log_phi((log(x) - m) / s) - log(s * x),
           lambda x, m, s: normal_tails((log(x) - m) / s)),
    Family("loglogistic", SCALED, ray, lambda x, k, s: log(k / s) + (k - 1) * log(x / s) - 2 * log1p((x / s) ** k),
           lambda x, k, s: upper(-log1p((x / s) ** k))),
    Family("gengamma", [(0, 1, q) for q in (0, 1e-9, -1e-4, 0.01, -0.149, 0.149, 0.151, -0.4, 1, -2.5, 30)] + [(7.5, 0.2, 0.7)], ray, gen_gamma, gen_gamma_tails),
    Family("burr", [(k, p, 1) for k in (0.05, 2.5, 1e3) for p in (1e-3, 0.6, 7, 1e6)] + [(3.3, 1.5, 81.9)], ray,
           lambda x, k, p, s: log(k * p / s) + (k - 1) * log(x / s) - (p + 1) * log1p((x / s) ** k), lambda x, k, p, s: upper(-p * log1p((x / s) ** k))),
    Family("inverse_gaussian", [(1, s) for s in SHAPES] + [(300, 20), (1e6, 1e-3), (1e-100, 1e-100)], ray,
           lambda x, m, k: log(k / (2 * pi * x**3)) / 2 - k * (x - m) ** 2 / (2 * m * m * x), wald_tails),
    Family("gompertz", SCALED[:-1] + [(0.09, 2e-5)], lambda t, k, r: log1p(k / r * exp(t)) / k,
           lambda x, k, r: log(r) + k * x - r / k * expm1(k * x), lambda x, k, r: upper(-r / k * expm1(k * x))),
    Family("pareto", SCALED, lambda t, k, m: m + m * exp(t), lambda x, k, m: log(k / m) - (k + 1) * log(x / m),
           lambda x, k, m: upper(-k * log(x / m))),
    Family("gpd", [(1, s) for s in TAILS] + [(7.4, 0.18)], lambda t, s, k: s * unshaped(exp(t), k),
           lambda x, s, k: -log(s) - (1 + k) * shaped(x / s, k), lambda x, s, k: upper(-shaped(x / s, k))),
    Family("beta", list(itertools.product(FEW, FEW)), lambda t, a, b: 1 / (1 + exp(-t)),
           lambda x, a, b: (a - 1) * log(x) + (b - 1) * log1p(-x) - log_beta(a, b), lambda x, a, b: beta_tails(a, b, x)),
    Family("uniform", [(0, 1), (-3, 0), (1e9, 1e9 + 7)], lambda t, a, b: (a + b * exp(t)) / (1 + exp(t)),
           lambda x, a, b: -log(b - a), lambda x, a, b: lower(log((x - a) / (b - a))) if x - a < b - x else upper(log((b - x) / (b - a)))),
    Family("von_mises", [(0, 1e-3), (1, 2.5), (-3, 0.8), (0.5, 1e3), (0, 1e6)], lambda t, m, k: 3.1 * mp.tanh(t), von_mises, von_mises_tails),
    Family("bernoulli", [(1e-300,), (0.3,), (1 - 1e-12,)], None, lambda x, p: log(p) if x else log1p(-p), lambda x, p: upper(log(p))),
    Family("binomial", list(itertools.product((1, 12, 1e3, 1e6), (1e-9, 0.3, 0.999))), None,
           lambda x, n, p: log_choose(n, x) + x * log(p) + (n - x) * log1p(-p), lambda x, n, p: beta_tails(x + 1, n - x, p)[::-1]),
    Family("beta_binomial", [(n, a, b) for n in (12, 1000) for a in (1e-3, 2.5, 1e6) for b in (1e-3, 7, 1e6)], None,
           beta_binomial, beta_binomial_tails),
    Family("poisson", [(s,) for s in (1e-30, *SHAPES)], None, lambda x, m: x * log(m) - m - loggamma(x + 1),
           lambda x, m: gamma_tails(x + 1, m)[::-1]),
    Family("geometric", [(1e-12,), (1e-3,), (0.3,), (1 - 1e-9,)], None, lambda x, p: log(p) + x * log1p(-p),
           lambda x, p: upper((x + 1) * log1p(-p))),
    Family("negative_binomial", list(itertools.product((1e-3, 4.5, 1e3, 1e6), FEW)), None,
           lambda x, m, k: loggamma(k + x) - loggamma(k) - loggamma(x + 1) + k * log(k / (k + m)) + x * log(m / (k + m)),
           lambda x, m, k: beta_tails(k, x + 1, k / (k + m))),
]


def walk(height: Callable[[float], float], grid: Sequence[float]) -> Iterator[float]:
    """Yields the points of a grid at which a height first has each drop, on both sides of its top, and the last ones."""
    heights = [height(t) for t in grid]
    top = max(range(len(grid)), key=heights.__getitem__)
    for outward in range(top, -1, -1), range(top, len(grid)):
        side = [i for i in outward if heights[i] > -math.inf]
        for drop in DROPS:
            beyond = next((i for i in side if heights[i] < heights[top] - drop), None)
            if beyond is None:
                yield grid[side[-1]]
                continue
            near, far = grid[top], grid[beyond]
            for _ in range(14):
                middle = (near + far) / 2
                near, far = (near, middle) if height(middle) < heights[top] - drop else (middle, far)
            yield far


def values(f: Family, args: list[mpf]) -> set[float]:
    if f.name == "tweedie":
        return tweedie_values(*map(float, args))
    if f.spread is None:
        last = {"bernoulli": 1, "binomial": args[0], "beta_binomial": args[0]}.get(f.name, 1e15)
        grid = sorted({0, *(min(float(last) - 1, 10 ** (k / 4)) for k in range(61))})
        return {0, *(math.floor(x) for x in walk(lambda x: float(f.density(mpf(math.floor(x)), *args)), grid))}
    spread = f.spread

    def height(t: float) -> float:
        with mp.workdps(30):
            x = float(spread(mpf(t), *args)) if abs(t) < 700 and (f.name != "gpd" or t < 8) else math.inf
            if not 1e-305 < abs(x) < 1e305 and t != 0 or f.name in ("normal", "skew_normal") and abs(t) > 6:
                return -math.inf
            step = abs(spread(mpf(t) + 1e-9, *args) - spread(mpf(t), *args))
            if step < 1e-9 * 1e-4 * abs(x) * (1e-6 if f.name in ("beta", "pareto", "uniform", "normal") else 1e-4):
                return -math.inf  # a float64 hardly tells this point from the edge
            if f.name in ("weibull", "loglogistic") and abs(log(x / args[1])) > 700:
                return -math.inf  # x/scale is no float64
            if f.name in ("weibull", "loglogistic") and abs(args[0] * log(x / args[1])) > 1e4:
                return -1e9
            return max(-1e9, float(f.density(mpf(x), *args) + log(step)))

    sizes = [699 * 10 ** (-k / 3) for k in range(30)]
    grid = sorted({0, *sizes, *(-t for t in sizes), *(math.log(abs(a)) for a in args if a), 1e-3 + math.atanh(0.5 / 3.1)})
    return {float(spread(mpf(t), *args)) for t in walk(height, grid)}


def main() -> None:
    mp.mp.dps = 100
    chosen, lines = sys.argv[1:], []
    if chosen:
        with gzip.open("families.csv.gz", "rt") as old:
            lines = [row for row in old.read().splitlines() if row.split(",")[0] not in chosen]
    for f in FAMILIES:
        if chosen and f.name not in chosen:
            continue
        for given in f.arguments:
            args = [mpf(a) for a in given]
            with mp.workdps(40):
                xs = sorted(values(f, args))
            for x in map(mpf, xs):
                row = [*args, x, f.density(x, *args), *f.tails(x, *args)]
                lines.append(",".join([f.name, *(repr(float(v)) for v in row)]))
    with gzip.GzipFile("families.csv.gz", "wb", mtime=0) as file:
        file.write("\n".join(lines).encode())


if __name__ == "__main__":
    main()
