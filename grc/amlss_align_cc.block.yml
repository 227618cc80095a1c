id: amlss_align_cc
label: Align Antennas
category: '[AMLSS]'
flags: [python, cpp]

parameters:
- id: num_antennas
  label: Antennas
  dtype: int
  default: '4'
- id: max_delay
  label: Max Delay (samples)
  dtype: int
  default: '1024'
- id: flush
  label: Flush at End
  dtype: bool
  default: 'False'
  hide: part
- id: frozen
  label: Frozen
  dtype: bool
  default: 'False'
  hide: part

inputs:
- label: ant
  domain: stream
  dtype: complex
  multiplicity: ${ num_antennas }

outputs:
- label: ant
  domain: stream
  dtype: complex
  multiplicity: ${ num_antennas }

asserts:
- ${ 1 <= num_antennas <= 32 }
- ${ 1 <= max_delay <= 262144 // max(num_antennas, 1) }

templates:
  imports: from gnuradio import amlss
  make: |-
    amlss.align_cc(${num_antennas}, ${max_delay})
    self.${id}.set_flush(${flush})
    self.${id}.set_frozen(${frozen})
  callbacks:
  - set_frozen(${frozen})

cpp_templates:
  includes: ['#include <gnuradio/amlss/align_cc.h>']
  declarations: 'amlss::align_cc::sptr ${id};'
  make: |-
    this->${id} = amlss::align_cc::make(${num_antennas}, ${max_delay});
    this->${id}->set_flush(${flush});
    this->${id}->set_frozen(${frozen});
  callbacks:
  - set_frozen(${frozen})
  link: ['gnuradio::gnuradio-amlss']
  packages: ['gnuradio-amlss']
  translations:
    'True': 'true'
    'False': 'false'

documentation: |-
  Finds and removes whole and fractional delays between antennas, from whatever signals they share, and finds them again after a slip. Put it before the separator.

  Max Delay: the most that any antenna leads or lags the first. The outputs and tags are Max Delay + 16 samples behind the first input.

  With only noise, DC or tones, it keeps the delays that it has. Frozen keeps them in any case.

  Flush at End: when a finite input ends, also puts out the samples that the block still holds.

file_format: 1
