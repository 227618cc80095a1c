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
- id: samples_per_symbol
  label: Samples/Symbol
  dtype: real
  default: '1'
- id: excess_bw
  label: Excess BW
  dtype: real
  default: '0.35'
  hide: ${ 'all' if samples_per_symbol == 1 else 'none' }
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
- ${ samples_per_symbol == 1 or 2 <= samples_per_symbol <= 64 }
- ${ samples_per_symbol == 1 or (num_sources <= 8 and 0.15 <= excess_bw <= 1) }
- ${ samples_per_symbol == 1 or not hasattr(constellation, 'points') or len(constellation.points()) in (2, 4, 8) }
- ${ samples_per_symbol != 1 or not hasattr(constellation, 'points') or len(constellation.points()) ** num_sources <= 4096 }
- ${ status_interval >= 1 }

templates:
  imports: from gnuradio import amlss
  make: |-
    amlss.joint_detector_cc(${num_antennas}, ${num_sources}, ${constellation}.points(), ${samples_per_symbol}, ${excess_bw})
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
    this->${id} = amlss::joint_detector_cc::make(${num_antennas}, ${num_sources}, ${constellation}->points(), ${samples_per_symbol}, ${excess_bw});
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
  Detects the symbols of several transmitters at once, even more of them than there are antennas. They share one constellation and one nominal symbol rate. It learns the channel and each carrier blindly.

  Samples/Symbol from 2 to 64, whole or not: the transmitters send BPSK, QPSK or 8-PSK in root-raised-cosine pulses of the given Excess BW, as the Constellation Modulator does. Each has its own timing, a clock within 100 ppm and a carrier within 2% of the symbol rate. An output is one transmitter's waveform with the others cancelled, about 300 symbols late: put a PSK Receiver behind it. Sources is the most that transmit at once, up to 8, and spare ports are silent.

  Samples/Symbol of 1: all sources share that clock, and the outputs are soft symbols with no lag. Each is turned by an unknown multiple of the constellation's symmetry (90 degrees for QPSK), so code differentially or use a preamble. Sources is how many transmit, and the number of points to this power may be at most 4096.

  Constellation Object: the ID of a Constellation Object block.

  Frozen: keeps the present channel; the carriers and clocks are still followed.

  The tags source_start and source_end mark where a source appears and leaves. A new rx_freq tag restarts acquisition. The status port gives each port's SINR and lock, the mixing, and model_fit, which is near 0 when the signals do not suit this method. The command port takes "reset" and "freeze".

  Flush at End: when a finite input ends, also puts out the samples that the block still holds.

file_format: 1
