id: amlss_burst_separator_c
label: Burst Separator
category: '[AMLSS]'
flags: [python, cpp]

parameters:
- id: num_antennas
  label: Antennas
  dtype: int
  default: '4'
- id: max_length
  label: Max Length
  dtype: int
  default: '65536'
- id: max_gap
  label: Max Gap
  dtype: int
  default: '12'
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: real
  default: '0'
  hide: ${ 'none' if sample_rate else 'part' }

inputs:
- label: ant
  domain: stream
  dtype: complex
  multiplicity: ${ num_antennas }

outputs:
- id: bursts
  domain: message

asserts:
- ${ 1 <= num_antennas <= 32 }
- ${ 1024 <= max_length <= 1048576 }
- ${ 0 <= max_gap <= max_length // 4 }
- ${ sample_rate >= 0 }

templates:
  imports: from gnuradio import amlss
  make: amlss.burst_separator_c(${num_antennas}, ${max_length}, ${max_gap}, ${sample_rate})

cpp_templates:
  includes: ['#include <gnuradio/amlss/burst_separator_c.h>']
  declarations: 'amlss::burst_separator_c::sptr ${id};'
  make: this->${id} = amlss::burst_separator_c::make(${num_antennas}, ${max_length}, ${max_gap}, ${sample_rate});
  link: ['gnuradio::gnuradio-amlss']
  packages: ['gnuradio-amlss']

documentation: |-
  Finds the packets that an array hears from any number of senders, and sends each as a PDU of complex samples, with the packets that collided with it and any steady interferer suppressed. It knows no protocol, and the array needs no calibration.

  Max Length: the longest packet, in samples. What stays on for longer is interference. The first PDU comes after this many samples, from which the block learns the noise.

  Max Gap: a silence of up to this many samples does not end a packet. Raise it for on-off keying at many samples a symbol.

  Sample Rate: gives each PDU its rx_time. With 0 it is taken from rx_rate tags.

  A PDU's metadata holds start, sender, state, sinr_db, mixing, frequency_offset, collided and truncated, and the radio's rx_time, rx_rate and rx_freq. A Bearing Estimator takes the PDUs on its status port.

file_format: 1
