"""Monte Carlo studies: sweeps, and the experiments of the two papers."""
