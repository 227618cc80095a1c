"""The experiments of the two papers, with the printed rules, our methods and the oracle."""
