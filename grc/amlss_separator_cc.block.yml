id: amlss_separator_cc
label: Blind Separator
category: '[AMLSS]'
flags: [python, cpp]

parameters:
- id: num_antennas
  label: Antennas
  dtype: int
  default: '4'
- id: num_sources
  label: Sources (at most)
  dtype: int
  default: '2'
- id: num_taps
  label: Taps per Antenna
  dtype: int
  default: '1'
  hide: ${ 'part' if num_taps == 1 else 'none' }
- id: lookahead
  label: Look-ahead (samples)
  dtype: int
  default: '0'
- id: rest
  label: Rest Output
  dtype: bool
  default: 'False'
  hide: part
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
- label: rest
  domain: stream
  dtype: complex
  optional: true
  hide: ${ not rest }
- id: status
  domain: message
  optional: true
- id: trace
  domain: message
  optional: true

asserts:
- ${ 1 <= num_antennas <= 32 }
- ${ 1 <= num_sources <= num_antennas }
- ${ 1 <= num_taps <= 256 // max(num_antennas, 1) }
- ${ 0 <= lookahead <= 1048576 }
- ${ status_interval >= 1 }

templates:
  imports: from gnuradio import amlss
  make: |-
    amlss.separator_cc(${num_antennas}, ${num_sources}, ${num_taps}, ${lookahead}, ${rest})
    self.${id}.set_flush(${flush})
    self.${id}.set_frozen(${frozen})
    self.${id}.set_status_interval(${status_interval})
  callbacks:
  - set_frozen(${frozen})
  - set_status_interval(${status_interval})

cpp_templates:
  includes: ['#include <gnuradio/amlss/separator_cc.h>']
  declarations: 'amlss::separator_cc::sptr ${id};'
  make: |-
    this->${id} = amlss::separator_cc::make(${num_antennas}, ${num_sources}, ${num_taps}, ${lookahead}, ${rest});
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
  Separates co-channel transmitters blindly: one input per antenna, one output of unit power per source. The array needs no calibration, and there is nothing to tune.

  Sources: the most that it will find. A port without a source is silent.

  Taps per Antenna: above 1, it filters over space and time, for multipath and for channels whose mismatch varies with frequency. The outputs lag by half the taps.

  Look-ahead: delays the outputs, so that a short packet is separated from its first sample. 512 suits most signals.

  Rest Output: adds a last output, the first antenna with every found source nulled, at the input's own scale. A spread signal under the noise survives a jammer there.

  Frozen: keeps the present weights.

  The tags source_start and source_end mark where a source appears and leaves. A new rx_freq tag restarts acquisition. The status port gives the count, each port's SINR and lock, the matrices and bad antennas. The trace port gives each decision, with the likelihoods behind it. The command port takes "reset", "freeze" and "demixing".

  Flush at End: when a finite input ends, also puts out the samples that the block still holds.

file_format: 1
