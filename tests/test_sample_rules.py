import numpy as np
import pmt
import pytest
from flowgraphs import run, stream
from gnuradio import amlss
from hypothesis import given
from hypothesis import strategies as st
from scenes import assign, gaussian, mixed, scene, ula, waveforms

BLOCKS = {
    "amlss_sample": amlss.amlss_cc,
    "natural_gradient": amlss.natural_gradient_cc,
    "easi": amlss.easi_cc,
}
SCORES = {
    "sub_gaussian": lambda y: abs(y) ** 2 * y,
    "super_gaussian": lambda y: y / np.sqrt(abs(y) ** 2 + 0.1),
}
each_method = pytest.mark.parametrize("method", BLOCKS)


def by_the_equations(method, x, mixing, rate, score, track_subspace=False):
    a, w, eye, outputs = mixing, np.linalg.pinv(mixing), np.eye(mixing.shape[1]), []
    for column in x.T[..., None]:
        y = w @ column
        adjoint, scored = y.conj().T, SCORES[score](y)
        if method == "amlss_sample":
            a = a + rate * (
                a @ (scored @ adjoint - eye) + track_subspace * (column - a @ y) @ adjoint
            )
            w = np.linalg.pinv(a)
        elif method == "easi":
            w = w + rate * (eye - (y + scored) @ adjoint + y @ scored.conj().T) @ w
        else:
            w = w + rate * (eye - scored @ adjoint) @ w
        outputs.append(y)
    return np.hstack(outputs)


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(("m", "n"), [(4, 2), (3, 1), (7, 5), (11, 4), (19, 3)])
@pytest.mark.parametrize(
    ("method", "options"),
    [("amlss_sample", {"track_subspace": on}) for on in (False, True)]
    + [("natural_gradient", {}), ("easi", {})],
)
def test_each_step_is_the_equation(rng, on_each_instruction_set, method, options, m, n, score):
    made = scene(rng, m, np.linspace(-50, 50, n), length=300)
    start = made.mixing + 0.2 * gaussian(rng, m, n)
    expected = by_the_equations(method, made.x, start, 0.003, score, **options)
    options = {"learning_rate": 0.003, "initial_mixing": start, "score": score, **options}
    results = on_each_instruction_set(
        lambda: amlss.Separator(m, n, method=method, **options).process(made.x)
    )
    for name, y in {"block": stream(BLOCKS[method](m, n, **options), made.x, n), **results}.items():
        assert abs(y - expected).max() < 2e-4, name


@each_method
@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_it_separates_at_any_scale(rng, method, scale):
    made, block = scene(rng, snr_db=10, length=8000), BLOCKS[method](4, 2)
    result = run(block, made.x * scale, 2)
    assert made.loss_db(result.y, 5000) < 1.2
    assert result.tags == [
        [(256, "source_id", port), (256, "source_start", port)] for port in range(2)
    ]
    assert np.allclose(np.array(block.demixing()) @ block.mixing(), np.eye(2), atol=1e-3)
    assert block.locked() == [True, True]


def test_only_the_residual_term_leaves_a_wrong_subspace(rng):
    made, start = scene(rng, snr_db=5, length=8000), gaussian(rng, 4, 2)
    start = start - 0.7 * made.mixing @ np.linalg.pinv(made.mixing) @ start
    losses = [
        made.loss_db(stream(amlss.amlss_cc(4, 2, 0.005, start, track), made.x, 2), 6000)
        for track in (True, False)
    ]
    assert losses[0] < 0.5
    assert losses[1] > 3


@each_method
@pytest.mark.parametrize("length", [200, 30_000])
def test_a_record_is_separated_from_its_first_sample(rng, method, length):
    made = scene(rng, snr_db=10, length=length)
    result = amlss.separate(made.x, 2, method)
    assert made.loss_db(result.sources, 0, 200) < 2
    assert result.events == [(0, 0, True), (0, 1, True)]
    assert result.converged or length < 1000


@each_method
def test_a_given_start_is_trained_on_a_record_that_begins_in_silence(rng, method):
    made = scene(rng, snr_db=10, length=4000)
    x = np.hstack([np.zeros((4, 20_000), np.complex64), made.x])
    result = amlss.separate(x, 2, method, initial_mixing=made.mixing @ [[1, 0.6], [-0.6, 1]])
    assert made.loss_db(result.sources[:, 20_000:], 0, 100) < 2


@each_method
@pytest.mark.parametrize("score", SCORES)
def test_real_sources(rng, method, score):
    shape = (2, 20_000)
    s = rng.choice([-1, 1], shape) if score == "sub_gaussian" else rng.laplace(size=shape)
    x = np.array([[1, 0.6], [0.3, -1], [0.5, 0.5]]) @ s + rng.normal(0, 0.03, (3, shape[1]))
    result = amlss.separate(x, 2, method, learning_rate=0.001, score=score)
    assert result.sources.dtype == np.float32
    assert min(assign(s, result.sources)[0]) > 20
    assert result.converged


@each_method
def test_buffer_sizes_change_nothing(rng, method):
    x = scene(rng, length=3001).x
    x[:, 1500:] *= 1e6
    small, large = (stream(BLOCKS[method](4, 2), x, 2, size) for size in (13, 100_000))
    assert np.array_equal(small, large)


@each_method
@pytest.mark.parametrize("spoilt", [0, np.nan, np.inf, 1e30])
def test_bad_samples_do_not_enter_the_state(rng, method, spoilt):
    x = scene(rng, length=2000).x
    gap = np.full((4, 20 if spoilt == 1e30 else 5000), spoilt, np.complex64)
    y = stream(BLOCKS[method](4, 2), np.hstack([x[:, :1000], gap, x[:, 1000:]]), 2)
    assert not y[:, 1000:-1000].any()
    assert np.allclose(y[:, -1000:], stream(BLOCKS[method](4, 2), x, 2)[:, 1000:], atol=1e-3)


@each_method
@pytest.mark.parametrize("step", [1e-20, 1e-3, 1e3, 1e20])
def test_it_recovers_from_a_change_of_level(rng, method, step):
    made = scene(rng, snr_db=10, length=10_000)
    made.x[:, 2000:] *= step
    assert made.loss_db(stream(BLOCKS[method](4, 2), made.x, 2), 8000) < 1.2


@each_method
def test_an_empty_direction_does_not_make_it_diverge(rng, method):
    made, block = scene(rng, 2, [10], snr_db=30, length=30_000), BLOCKS[method](2, 2)
    made.x[1] = 0
    result = run(block, made.x, 2)
    assert assign(made.sources[:, 3000:], result.y[:, 3000:])[0] > 20
    assert [key for _, key, _ in result.tags[0]] == ["source_id", "source_start"]
    assert block.status().bad_antennas == [1]


@each_method
def test_a_wild_start_and_rate_do_not_make_it_diverge(rng, method):
    made = scene(rng, 2, [-20, 20], length=10_000)
    block = BLOCKS[method](2, 2, 1, 0.01 * gaussian(rng, 2, 2))
    assert 0.1 < np.mean(abs(stream(block, made.x, 2)) ** 2) < 10
    block.set_learning_rate(0.005)
    assert block.learning_rate() == 0.005
    assert made.loss_db(stream(block, made.x, 2), 8000) < 1.2


@each_method
@given(st.integers(1, 32), st.floats(0, 1), st.floats(0, 1), st.integers(0, 2**32), st.booleans())
def test_any_bits_in_give_bounded_samples_out(method, m, share, rate, seed, whole):
    rng, n = np.random.default_rng(seed), max(1, round(share * m))
    bits = rng.integers(2**32, size=(m, 1400), dtype=np.uint32).view(np.complex64)
    x = np.where(whole | (rng.random(bits.shape) < 0.01), bits, gaussian(rng, *bits.shape))
    result = amlss.Separator(m, n, method=method, learning_rate=rate)
    assert abs(result.process(x)).max() <= 32
    status = result.status()
    assert all(
        np.isfinite(field).all() for field in (status.sinr_db, status.mixing, status.demixing)
    )


@each_method
def test_freeze_load_and_reset(rng, method):
    x, weights, block = scene(rng, length=1000).x, gaussian(rng, 2, 4) / 4, BLOCKS[method](4, 2)
    first = stream(block, x, 2)
    block.set_demixing(weights)
    block.set_frozen(True)
    assert np.allclose(stream(block, x, 2), weights @ x, atol=1e-5)
    assert np.allclose(block.demixing(), weights, atol=1e-6)
    block.set_frozen(False)
    again = run(block, x, 2, commands=[pmt.intern("reset")])
    assert np.array_equal(again.y, first)
    assert [key for _, key, _ in again.tags[0]] == ["source_end", "source_id", "source_start"]


@each_method
@pytest.mark.parametrize("kind", ["qpsk", "qam16", "shaped"])
@pytest.mark.parametrize("snr_db", [5, 25])
def test_the_estimated_sinr_is_honest(rng, method, kind, snr_db):
    made = scene(rng, kinds=kind, snr_db=snr_db, length=30_000)
    result = amlss.separate(made.x, 2, method, learning_rate=0.002)
    true, ports = assign(made.sources[:, -2048:], result.sources[:, -2048:])
    assert result.converged
    assert all(result.sinr_db[ports] < true + 4)
    assert all(result.sinr_db[ports] > np.minimum(true, 18) - 3)


@pytest.mark.parametrize("kind", ["qpsk", "qam16", "bpsk", "spiky"])
@pytest.mark.parametrize("blend", [[[1, 1], [1, -1]], [[1, 1j], [1, -1j]]])
def test_mixed_outputs_are_not_locked(rng, kind, blend):
    s, block = waveforms(rng, [kind] * 2, 4096), amlss.easi_cc(4, 2)
    made = mixed(rng, ula(4, [0, 30]), s, 30)
    block.set_demixing(blend @ np.linalg.pinv(made.mixing))
    block.set_frozen(True)
    stream(block, made.x, 2)
    assert block.status().state == ["mixture"] * 2
    assert max(block.sinr_db()) < (12 if kind == "spiky" else 6)  # chance hides more of that


def test_a_second_copy_of_a_source_is_not_locked(rng):
    made, block = scene(rng), amlss.easi_cc(4, 2)
    block.set_demixing(np.linalg.pinv(made.mixing)[[0, 0]])
    block.set_frozen(True)
    stream(block, made.x, 2)
    assert not all(block.locked())


@each_method
@pytest.mark.parametrize("sources", [0, 2])
def test_noise_and_gaussian_sources_are_not_locked(rng, method, sources):
    x = gaussian(rng, 4, 8000) + 10 * gaussian(rng, 4, sources) @ gaussian(rng, sources, 8000)
    result = amlss.separate(x, 2, method)
    assert not result.locked.any()
    assert max(result.sinr_db) < 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((0, 1), "num_antennas"),
        ((-3, 1), "num_antennas"),
        ((2, 3), "cannot separate 3 sources"),
        ((4, 2, -0.1), "learning_rate"),
        ((4, 2, np.nan), "learning_rate"),
        ((4, 2, 0.01, np.eye(2)), "4 rows"),
        ((4, 2, 0.01, np.ones((4, 2))), "independent"),
        ((4, 2, 0.01, [], "cubic"), "super_gaussian"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        amlss.easi_cc(*arguments)
