id: amlss_bearing_estimator
label: Bearing Estimator
category: '[AMLSS]'
flags: [python]

parameters:
- id: positions
  label: Positions (wavelengths)
  dtype: raw
  default: amlss.linear_array(4, 0.5)
- id: calibration
  label: Calibration
  dtype: complex_vector
  default: '[]'
  hide: ${ 'none' if len(calibration) else 'part' }

inputs:
- id: status
  domain: message
- id: calibrate
  domain: message
  optional: true

outputs:
- id: bearings
  domain: message
  optional: true

asserts:
- ${ 2 <= len(positions) <= 32 }
- ${ len(calibration) in (0, len(positions)) }

templates:
  imports: from gnuradio import amlss
  make: amlss.bearing_estimator((${positions}), (${calibration}))
  callbacks:
  - set_calibration((${calibration}))

documentation: |-
  Finds each source's bearing from a separator's status, and sends that status on with bearing_deg, bearing_fit, bearing_state and calibration added.

  The status port also takes a Burst Separator's PDUs. Each goes on with its bearing in its metadata.

  Positions: an (x, y) pair for each antenna, or amlss.linear_array(count, spacing), or amlss.circular_array(count, radius).

  Calibration: each antenna's complex gain. To measure it, leave one source on the air and send its angle in degrees to the calibrate port, as a number or a pair. The result is used at once, and logged.

  A source that no plane wave fits is "uncalibrated", and one that two directions fit is "ambiguous". Neither gets an angle.

file_format: 1
