id: amlss_joint_detector_cc
label: Joint Detector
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
- id: constellation
  label: Constellation Object
  dtype: raw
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
- ${ hasattr(constellation, 'points') }
- ${ not hasattr(constellation, 'points') or len(constellation.points()) ** num_sources <= 4096 }
- ${ status_interval >= 1 }

templates:
  imports: from gnuradio import amlss
  make: |-
    amlss.joint_detector_cc(${num_antennas}, ${num_sources}, ${constellation}.points())
    self.${id}.set_flush(${flush})
    self.${id}.set_frozen(${frozen})
    self.${id}.set_status_interval(${status_interval})
  callbacks:
  - set_frozen(${frozen})
  - set_status_interval(${status_interval})

cpp_templates:
  includes: ['#include <gnuradio/amlss/joint_detector_cc.h>']
  declarations: 'amlss::joint_detector_cc::sptr ${id};'
  make: |-
    this->${id} = amlss::joint_detector_cc::make(${num_antennas}, ${num_sources}, ${constellation}->points());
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
  Detects the symbols of several transmitters at once, even more of them than there are antennas. It learns the channel and each carrier blindly, and puts out soft symbols with no lag.

  The inputs carry one sample per symbol, and all sources share that clock and the constellation. Each output is turned by an unknown multiple of the constellation's symmetry (90 degrees for QPSK), so code differentially or use a preamble.

  Sources: how many transmit. The number of points to this power may be at most 4096.

  Constellation Object: the ID of a Constellation Object block.

  Frozen: keeps the present channel; the carriers are still followed.

  The tags source_start and source_end mark where a source appears and leaves. A new rx_freq tag restarts acquisition. The status port gives each port's SINR and lock, the mixing, and model_fit, which is near 0 when the signals do not suit this method. The command port takes "reset" and "freeze".

  Flush at End: when a finite input ends, also puts out the samples that the block still holds.

file_format: 1
