id: amlss_constant_envelope_cc
label: Constant Envelope Separator
category: '[AMLSS]/More Sources Than Antennas'
flags: [python, cpp]

parameters:
- id: num_antennas
  label: Antennas
  dtype: int
  default: '2'
- id: num_sources
  label: Sources
  dtype: int
  default: '3'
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
- id: status_interval
  label: Status Interval (samples)
  dtype: int
  default: '16384'
  hide: part

inputs:
- label: ant
  domain: stream
  dtype: complex
  multiplicity: ${ num_antennas }
- id: command
  domain: message
  optional: true

outputs:
- label: src
  domain: stream
  dtype: complex
  multiplicity: ${ num_sources }
- id: status
  domain: message
  optional: true

asserts:
- ${ 1 <= num_antennas <= 16 }
- ${ 1 <= num_sources <= 12 }
- ${ num_sources <= num_antennas + 2 }
- ${ status_interval >= 1 }

templates:
  imports: from gnuradio import amlss
  make: |-
    amlss.constant_envelope_cc(${num_antennas}, ${num_sources})
    self.${id}.set_flush(${flush})
    self.${id}.set_frozen(${frozen})
    self.${id}.set_status_interval(${status_interval})
  callbacks:
  - set_frozen(${frozen})
  - set_status_interval(${status_interval})

cpp_templates:
  includes: ['#include <gnuradio/amlss/constant_envelope_cc.h>']
  declarations: 'amlss::constant_envelope_cc::sptr ${id};'
  make: |-
    this->${id} = amlss::constant_envelope_cc::make(${num_antennas}, ${num_sources});
    this->${id}->set_flush(${flush});
    this->${id}->set_frozen(${frozen});
    this->${id}->set_status_interval(${status_interval});
  callbacks:
  - set_frozen(${frozen})
  - set_status_interval(${status_interval})
  link: ['gnuradio::gnuradio-amlss']
  packages: ['gnuradio-amlss']
  translations:
    'True': 'true'
    'False': 'false'

documentation: |-
  Separates FM, FSK and GMSK transmitters, even more of them than there are antennas. They need share no clock or carrier. The outputs lag by 528 samples.

  Sources: how many transmit; at most two more than the antennas.

  Frozen: keeps the present channel.

  The tags source_start and source_end mark where a source appears and leaves. A new rx_freq tag restarts acquisition. The status port gives each port's SINR and lock, the mixing, and model_fit, which is near 0 when the signals do not suit this method. The command port takes "reset" and "freeze".

  Flush at End: when a finite input ends, also puts out the samples that the block still holds.

file_format: 1
