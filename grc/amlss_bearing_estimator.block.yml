id: amlss_bearing_estimator
label: Bearing Estimator
category: '[AMLSS]'
flags: [python]

parameters:
- id: positions
  label: Positions
  dtype: raw
  default: amlss.linear_array(4, 0.5)
- id: metres
  label: Unit
  dtype: enum
  default: 'False'
  options: ['False', 'True']
  option_labels: [Wavelengths, Metres]
- id: frequency
  label: Frequency (Hz)
  dtype: real
  default: '0'
  hide: ${ 'part' if str(metres) == 'True' else 'all' }
- id: compass
  label: Bearings
  dtype: enum
  default: 'False'
  options: ['False', 'True']
  option_labels: [Anticlockwise, Compass]
  hide: part
- id: pins
  label: Pins (port to degrees)
  dtype: raw
  default: '{}'
  hide: ${ 'none' if pins else 'part' }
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
- id: command
  domain: message
  optional: true

asserts:
- ${ 2 <= len(positions) <= 32 }
- ${ len(calibration) in (0, len(positions)) }

templates:
  imports: from gnuradio import amlss
  make: amlss.bearing_estimator((${positions}), (${calibration}), ${metres}, ${frequency}, ${compass}, ${pins})
  callbacks:
  - set_frequency(${frequency})
  - set_pins(${pins})
  - set_calibration((${calibration}))

documentation: |-
  Finds each source's bearing from a separator's status, and sends that status on with bearing_deg, bearing_uncertainty_deg, bearing_fit, bearing_state, the calibration and the array added.

  The status port also takes a Burst Separator's PDUs. Each goes on with its bearing in its metadata.

  Positions: an (x, y) pair for each antenna, or amlss.linear_array(count, spacing), or amlss.circular_array(count, radius). In metres they need the Frequency, unless the status is a Wideband Separator's.

  Bearings: from +y. Anticlockwise runs from -180 to 180 degrees, and Compass clockwise from 0 to 360.

  Pins: such as {0: 45}, which keeps port 0 for the transmitter at 45 degrees. Connect the command port to the separator's.

  Calibration: each antenna's complex gain. To measure it, leave one source on the air and send its angle in degrees to the calibrate port, as a number or a pair. Among many sources, send the pair (port . angle). The result is used at once, and logged.

  A source that no plane wave fits is "uncalibrated", and one that two directions fit is "ambiguous". Neither gets an angle.

file_format: 1
