id: amlss_nonsparse_xx
label: Non-sparse Separator
category: '[AMLSS]/More Sources Than Antennas'
flags: [python, cpp]

parameters:
- id: type
  label: Type
  dtype: enum
  options: [complex, float]
  option_labels: [Complex, Float]
  option_attributes:
    suffix: [cc, ff]
  hide: part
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
  dtype: ${ type }
  multiplicity: ${ num_antennas }
- id: command
  domain: message
  optional: true

outputs:
- label: src
  domain: stream
  dtype: ${ type }
  multiplicity: ${ num_sources }
- id: status
  domain: message
  optional: true

asserts:
- ${ 1 <= num_antennas <= 8 }
- ${ 1 <= num_sources <= 8 }
- ${ status_interval >= 1 }

templates:
  imports: from gnuradio import amlss
  make: |-
    amlss.nonsparse_${type.suffix}(${num_antennas}, ${num_sources})
    self.${id}.set_flush(${flush})
    self.${id}.set_frozen(${frozen})
    self.${id}.set_status_interval(${status_interval})
  callbacks:
  - set_frozen(${frozen})
  - set_status_interval(${status_interval})

cpp_templates:
  includes: ['#include <gnuradio/amlss/nonsparse_${type.suffix}.h>']
  declarations: 'amlss::nonsparse_${type.suffix}::sptr ${id};'
  make: |-
    this->${id} = amlss::nonsparse_${type.suffix}::make(${num_antennas}, ${num_sources});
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
  Separates non-Gaussian signals, even more of them than there are sensors, by the method of Khor, Woo and Dlay. It learns each source's distribution, the noise's shape and the mixing, and follows them as they change. The outputs lag by 1152 samples.

  For speech, the Spectral Separator does better. For FM or known symbols, so do the Constant Envelope Separator and the Joint Detector.

  Sources: how many are mixed; at most 8, on at most 8 sensors.

  Frozen: keeps the present mixing and distributions.

  The tags source_start and source_end mark where a source appears and leaves. A new rx_freq tag restarts acquisition. The status port gives each port's SINR and lock, the mixing, and model_fit, which is near 0 when the signals do not suit this method. The command port takes "reset" and "freeze".

  Flush at End: when a finite input ends, also puts out the samples that the block still holds.

file_format: 1
