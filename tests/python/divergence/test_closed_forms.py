import subprocess
import sys

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

import switchrs as sw
from switchrs import divergence as d

NEAR_ONE = [1 - 1e-9, 1, 1 + 1e-12]
ORDERS = [1e-8, 0.1, 0.5, 0.9, *NEAR_ONE, 1.1, 2, 30]


def assert_ten_digits(found, expected):
    np.testing.assert_allclose(found, np.array(expected, dtype=float), rtol=1e-10, atol=0)


def exact(values):
    return [mp.mpf(float(value)) for value in values]


def gamma_in_logs(t, shape, scale=1):
    return shape * (t - mp.log(scale)) - mp.exp(t) / scale - mp.loggamma(shape)


# Log densities on the real line, after a change of variable that divergence does not notice.
LOG_DENSITIES = {
    d.Normal: lambda x, m, s: -(((x - m) / s) ** 2) / 2 - mp.log(s * mp.sqrt(2 * mp.pi)),
    d.Laplace: lambda x, m, b: -abs(x - m) / b - mp.log(2 * b),
    d.Exponential: lambda t, scale: gamma_in_logs(t, 1, scale),
    d.Gamma: gamma_in_logs,
    d.Beta: lambda t, a, b: a * t - (a + b) * mp.log1p(mp.exp(t)) - mp.log(mp.beta(a, b)),
}
PAIRS = {
    d.Normal: ([0.3, 1.2], [-1, 1.5]),
    d.Laplace: ([0.3, 1.2], [-1, 1.5]),
    d.Exponential: ([1.2], [1.5]),
    d.Gamma: ([4.5, 0.7], [3, 1.1]),
    d.Beta: ([4.5, 3], [2.5, 3.5]),
}


@pytest.mark.parametrize("closeness", [1, 1e-9])
@pytest.mark.parametrize("family", PAIRS)
def test_closed_forms_agree_with_quadrature(family, closeness):
    p, q = map(np.array, PAIRS[family])
    q = p + closeness * (q - p)
    orders, known = [0.3, *NEAR_ONE, 2], {}

    def integrand(x, order):
        # Each term is a multiple of δ·ℓ², so the quadrature needs few digits of its own.
        with mp.workdps(60):
            if x not in known:
                known[x] = [LOG_DENSITIES[family](x, *exact(member)) for member in (p, q)]
            own, other = known[x]
            step, log_ratio = mp.mpf(order) - 1, own - other
            gain = mp.expm1(step * log_ratio) / step if step else log_ratio
            return (mp.exp(own) * (gain - 1) + mp.exp(other)) / closeness**2

    def by_quadrature(order):
        right = 6 if family in (d.Exponential, d.Gamma) else 60
        points = sorted({-60, -15, -4, 0, 3, right / 4, right, p[0], q[0]})
        grown = mp.quad(lambda x: integrand(x, order), points, method="gauss-legendre")
        grown *= closeness**2
        return mp.log1p((order - 1) * grown) / (order - 1) if order != 1 else grown

    found = sw.renyi_divergence(family(*p), family(*q), orders)
    assert_ten_digits(found, list(map(by_quadrature, orders)))


def textbook(log_integral):
    """The divergences from the log of ∫ p^α q^(1−α), which is None where that diverges."""

    def at(order):
        order = mp.mpf(order) - (mp.mpf(10) ** -60 if order == 1 else 0)
        log = log_integral(order)
        return mp.inf if log is None else log / (order - 1)

    with mp.workdps(200):
        return [at(order) for order in ORDERS]


def exponential_family(natural, cumulant):
    def log_integral(p, q, order):
        p, q = np.array(natural(*p)), np.array(natural(*q))
        mixed = cumulant(*(p * order + q * (1 - order)))
        return None if mixed is None else mixed - order * cumulant(*p) - (1 - order) * cumulant(*q)

    return log_integral


def laplace(p, q, order):
    a, b, distance = order / p[1], (1 - order) / q[1] + mp.mpf(10) ** -120, abs(p[0] - q[0])
    if a + b <= 0:
        return None
    x, y = mp.exp(-a * distance), mp.exp(-b * distance)
    return mp.log(((x + y) / (a + b) + (x - y) / (b - a)) / 2 / p[1] ** order / q[1] ** (1 - order))


def log_beta(*a):
    return mp.fsum(map(mp.loggamma, a)) - mp.loggamma(sum(a)) if min(a) > 0 else None


def log_gamma_integral(shape, rate):
    return mp.loggamma(shape) - shape * mp.log(rate) if min(shape, rate) > 0 else None


FORMULAS = {
    "normal": (d.Normal, 2, exponential_family(
        lambda m, s: [m / s**2, s**-2],
        lambda h, t: h**2 / t / 2 - mp.log(t) / 2 if t > 0 else None)),
    "laplace": (d.Laplace, 2, laplace),
    "exponential": (d.Exponential, 1, exponential_family(lambda s: [1, 1 / s], log_gamma_integral)),
    "gamma": (d.Gamma, 2, exponential_family(lambda k, s: [k, 1 / s], log_gamma_integral)),
    "beta": (d.Beta, 2, exponential_family(lambda *a: a, log_beta)),
    "dirichlet": (lambda *a: d.Dirichlet(a), 4, exponential_family(lambda *a: a, log_beta)),
    "poisson": (d.Poisson, 1, exponential_family(lambda mean: [mp.log(mean)], mp.exp)),
}  # fmt: skip


@pytest.mark.parametrize("name", FORMULAS)
def test_parameters_of_any_size_and_closeness(name):
    family, count, log_integral = FORMULAS[name]
    rng = np.random.default_rng(count)
    for _ in range(25):
        p = 10 ** rng.uniform(-4, rng.choice([1, 10]), count)
        moves = rng.choice([rng.normal(size=count), np.ones(count), np.eye(count)[0]])
        q = p * np.exp(moves * 10 ** rng.uniform(-14, 1.2))
        expected = textbook(lambda order, p=p, q=q: log_integral(exact(p), exact(q), order))
        assert_ten_digits(sw.renyi_divergence(family(*p), family(*q), ORDERS), expected)


@pytest.mark.parametrize(
    ("p", "q", "limit"),
    [
        (d.Normal(0, 1), d.Normal(1, 2), np.log(2) + 1 / 6),
        (d.Normal(0, 1), d.Normal(1, 1), np.inf),
        (d.Normal(0, 2), d.Normal(0, 1), np.inf),
        (d.Normal(0, 2), d.Normal(0, 2), 0),
        (d.Laplace(0, 1), d.Laplace(3, 2), np.log(2) + 1.5),
        (d.Laplace(0, 2), d.Laplace(3, 2), 1.5),
        (d.Laplace(0, 3), d.Laplace(0, 2), np.inf),
        (d.Exponential(1), d.Exponential(3), np.log(3)),
        (d.Gamma(2, 1), d.Gamma(1, 2), np.log(4) - 1),
        (d.Gamma(2, 1), d.Gamma(1, 1), np.inf),
        (d.Beta(2, 2), d.Beta(1, 1), np.log(1.5)),
        (d.Beta(2, 1), d.Beta(1, 1), np.log(2)),
        (d.Beta(1, 1), d.Beta(2, 1), np.inf),
        (d.Poisson(1), d.Poisson(3), 2),
        (d.Poisson(3), d.Poisson(1), np.inf),
    ],
    ids=repr,
)
def test_the_ends_are_zero_and_the_largest_log_ratio(p, q, limit):
    assert_ten_digits(sw.renyi_divergence(p, q, [0, np.inf]), [0, limit])


def test_the_edge_of_the_finite_region_is_infinite():
    found = sw.renyi_divergence(d.Exponential(2), d.Exponential(1), [2 - 2**-40, 2])
    assert found.tolist() == [pytest.approx(39 * np.log(2)), np.inf]


@pytest.mark.parametrize(("p", "q"), [(2.5, 4), (0, 4), (2.5, 0)])
def test_poisson_agrees_with_its_probabilities(p, q):
    orders, outcomes = [0, 0.3, 1, 2], np.arange(100)
    logs = stats.poisson.logpmf(outcomes, p), stats.poisson.logpmf(outcomes, q)
    found = sw.renyi_divergence(d.Poisson(p), d.Poisson(q), orders)
    assert_ten_digits(found, sw.renyi_divergence(*logs, orders, log_input=True))


@pytest.mark.parametrize("closeness", [1, 1e-3, 1e-11])
@pytest.mark.parametrize("units", [[1, 1, 1], [1e-6, 1, 1e5]])
def test_multivariate_normal(closeness, units):
    rng = np.random.default_rng(1)
    own, other = (np.cov(rng.normal(size=(3, 9))) * np.outer(units, units) for _ in range(2))
    other, mean = own + closeness * (other - own), closeness * rng.normal(size=3) * units

    def log_integral(order):
        a, b, shift = mp.matrix(own), mp.matrix(other), mp.matrix(mean)
        mixed = order * b + (1 - order) * a
        if min(mp.det(mixed[:size, :size]) for size in (1, 2, 3)) <= 0:
            return None
        volume = mp.log(mp.det(mixed) / mp.det(a) ** (1 - order) / mp.det(b) ** order)
        return (order * (order - 1) * (shift.T * mixed**-1 * shift)[0] - volume) / 2

    p, q = d.MultivariateNormal(mean, own), d.MultivariateNormal(np.zeros(3), other)
    assert_ten_digits(sw.renyi_divergence(p, q, ORDERS), textbook(log_integral))


def test_multivariate_normals_that_agree_in_a_direction_have_a_finite_limit():
    p = d.MultivariateNormal([0, 0], [[2, 1], [1, 2]])
    q = d.MultivariateNormal([0, 0], [[3, 2], [2, 3]])
    assert_ten_digits(sw.renyi_divergence(p, q, np.inf), np.log(5 / 3) / 2)


def chains(kind, rng, states=4):
    p, q = rng.dirichlet(np.ones(states), (2, states))
    match kind:
        case "close":
            q = p * (1 + 1e-10 * rng.normal(size=p.shape))
        case "sticky":
            blocks = np.equal.outer(*[np.arange(states) < 2] * 2)
            p, q = np.where(blocks, [p, q], [1e-12 * p, 1e-12 * q])
        case "periodic":
            p *= np.add.outer(*[np.arange(states)] * 2) % 2
        case "forbidden":
            q = np.triu(q)
        case "wide":
            p, q = 10 ** rng.uniform(-3, 0, p.shape), 10 ** rng.uniform(-40, 0, p.shape)
    return p, q


@pytest.mark.parametrize("kind", ["ordinary", "close", "sticky", "periodic", "forbidden", "wide"])
def test_markov_rate_is_the_log_of_the_perron_root(kind):
    p, q = chains(kind, np.random.default_rng(0))

    def log_root(order):
        if kind == "forbidden" and order > 1 - mp.mpf(10) ** -50:
            return -mp.inf if order < 1 else None
        a, b = (np.array([np.array(exact(row)) / sum(exact(row)) for row in m]) for m in (p, q))
        matrix = mp.matrix((a**order * b ** (1 - order)).tolist())
        # The solver loses as many digits as the entries span.
        with mp.workdps(200 + int(50 * order) * (kind == "wide")):
            return mp.log(max(map(abs, mp.eig(matrix, right=False))))

    found = sw.renyi_divergence(d.MarkovChain(p), d.MarkovChain(q), ORDERS)
    assert_ten_digits(found, textbook(log_root))


def test_markov_rates_at_the_ends():
    p, q = d.MarkovChain([[0, 1], [1, 1]]), d.MarkovChain([[1, 1], [1, 1]])
    golden = (1 + 5**0.5) / 2
    assert_ten_digits(sw.renyi_divergence(p, q, [0, np.inf]), np.log([2 / golden, 2**0.5]))
    assert (
        sw.renyi_divergence(d.MarkovChain([[0, 1], [1, 0]]), d.MarkovChain(np.eye(2)), 0.5)
        == np.inf
    )
    assert not sw.renyi_divergence(p, p, [0, *ORDERS, np.inf]).any()


@pytest.mark.parametrize(
    ("frozen", "ours"),
    [
        ((stats.norm(1, 2), stats.norm(scale=3)), (d.Normal(1, 2), d.Normal(0, 3))),
        ((stats.Normal(mu=1, sigma=2), stats.Normal()), (d.Normal(1, 2), d.Normal())),
        ((stats.laplace(1), d.Laplace(0, 2)), (d.Laplace(1), d.Laplace(0, 2))),
        ((stats.expon(5, 2), stats.expon(loc=5)), (d.Exponential(2), d.Exponential())),
        ((stats.gamma(2, 0, 3), stats.gamma(a=4)), (d.Gamma(2, 3), d.Gamma(4))),
        ((stats.beta(2, b=3), stats.beta([1, 4], 1)), (d.Beta(2, 3), d.Beta([1, 4], 1))),
        ((stats.dirichlet([2, 3]), stats.dirichlet([1, 1])), (d.Beta(2, 3), d.Beta(1, 1))),
        ((stats.poisson(2), stats.poisson(mu=3)), (d.Poisson(2), d.Poisson(3))),
        (
            (stats.multivariate_normal(1, 4), stats.multivariate_normal()),
            (d.Normal(1, 2), d.Normal()),
        ),
    ],
)
def test_scipy_distributions_are_read_as_scipy_means_them(frozen, ours):
    assert_ten_digits(sw.renyi_divergence(*frozen, ORDERS), sw.renyi_divergence(*ours, ORDERS))


def test_scipy_is_not_imported():
    code = "import sys, switchrs as sw; N = sw.divergence.Normal; sw.renyi_divergence(N(), N(1), 2)"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'scipy' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: (d.Normal(0, -1), d.Normal()), "standard deviation of p .* -1.0"),
        (lambda: (d.Gamma(1), d.Gamma([1, np.nan])), "shape of q .* NaN .in distribution 1 of 2"),
        (lambda: (d.Normal(0, 1e-80), d.Normal(0, 1e80)), "factor of 1e100"),
        (lambda: (d.Dirichlet([1, 0]), d.Dirichlet([1, 1])), "index 1 of p"),
        (lambda: (d.Dirichlet([1, 2]), d.Dirichlet([1, 1, 1])), "p has 2 parameters"),
        (lambda: (stats.expon(2), stats.expon()), "same loc"),
        (lambda: (stats.cauchy(), stats.cauchy()), "p is cauchy"),
        (lambda: (stats.norm(), [1, 2]), "one family"),
        (lambda: d.MultivariateNormal([0, 0], [[1, 2], [2, 1]]), "positive definite"),
        (lambda: d.MultivariateNormal([0, 0], [[1, 0], [0.5, 1]]), "symmetric"),
        (lambda: d.MultivariateNormal([0, np.nan], np.eye(2)), r"mean\[1\] is nan"),
        (lambda: [d.MarkovChain([[1, 1], [0, 1]])] * 2, "state 1 never leads to state 0"),
        (lambda: [d.MarkovChain([[1, 1], [0, 0]])] * 2, r"p\[1, :\] is all zero"),
        (lambda: [d.MarkovChain([[1, 1]])] * 2, "square"),
    ],
)
def test_bad_parameters_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sw.renyi_divergence(*make(), 0.5)
