"""The peer for complex records: JADE (Cardoso and Souloumiac, 1993) in NumPy."""

import numpy as np

MOST_SWEEPS = 20


def cumulant_matrices(z: np.ndarray) -> np.ndarray:
    """Q[k n + l][i, j] = cum(z_i, conj z_j, conj z_k, z_l) of white rows z."""
    n, length = z.shape
    products = (z[:, np.newaxis] * z.conj()[np.newaxis]).reshape(n * n, length)
    moments = (products.conj() @ products.T / length).reshape(n, n, n, n)
    unit, pseudo = np.eye(n), z @ z.T / length
    gaussian = np.einsum("kl,ij->klij", unit, unit) + np.einsum("ik,jl->klij", unit, unit)
    return (moments - gaussian - np.einsum("il,jk->klij", pseudo, pseudo.conj())).reshape(-1, n, n)


def diagonaliser(matrices: np.ndarray, tolerance: float) -> np.ndarray:
    """The unitary U that makes every U M U^H most nearly diagonal, by Jacobi sweeps."""
    unitary = np.eye(matrices.shape[1], dtype=complex)
    for _ in range(MOST_SWEEPS):
        turned = False
        for pair in map(list, zip(*np.triu_indices(len(unitary), 1), strict=True)):
            (aa, ab), (ba, bb) = matrices[:, pair][:, :, pair].transpose(1, 2, 0)
            stokes = np.stack([aa - bb, ab + ba, 1j * (ba - ab)])
            x, y, z = np.linalg.eigh(np.real(stokes @ stokes.conj().T))[1][:, 2]
            cosine = np.sqrt((1 + abs(x)) / 2)
            sine = np.copysign(0.5, x) * (y + 1j * z) / cosine
            if abs(sine) > tolerance:
                turned, turn = True, np.array([[cosine, sine], [-np.conj(sine), cosine]])
                unitary[pair] = turn @ unitary[pair]
                matrices[:, pair] = turn @ matrices[:, pair]
                matrices[:, :, pair] = matrices[:, :, pair] @ turn.conj().T
        if not turned:
            break
    return unitary


def jade(x: np.ndarray, num_sources: int) -> np.ndarray:
    length = x.shape[1]
    values, vectors = np.linalg.eigh(x @ x.conj().T / length)
    z = (vectors / np.sqrt(abs(values)))[:, ::-1][:, :num_sources].conj().T @ x
    return diagonaliser(cumulant_matrices(z), 0.01 / length**0.5).astype(x.dtype) @ z
