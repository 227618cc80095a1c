"""Array geometry, calibration and bearings."""
