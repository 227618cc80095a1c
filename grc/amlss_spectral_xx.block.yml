id: amlss_spectral_xx
label: Spectral Separator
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
- id: fft_size
  label: FFT Size (samples)
  dtype: int
  default: '512'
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
- ${ 2 <= num_antennas <= 16 }
- ${ 1 <= num_sources <= 12 }
- ${ fft_size in [2**k for k in range(6, 13)] }
- ${ status_interval >= 1 }

templates:
  imports: from gnuradio import amlss
  make: |-
    amlss.spectral_${type.suffix}(${num_antennas}, ${num_sources}, ${fft_size})
    self.${id}.set_flush(${flush})
    self.${id}.set_frozen(${frozen})
    self.${id}.set_status_interval(${status_interval})
  callbacks:
  - set_frozen(${frozen})
  - set_status_interval(${status_interval})

cpp_templates:
  includes: ['#include <gnuradio/amlss/spectral_${type.suffix}.h>']
  declarations: 'amlss::spectral_${type.suffix}::sptr ${id};'
  make: |-
    this->${id} = amlss::spectral_${type.suffix}::make(${num_antennas}, ${num_sources}, ${fft_size});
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
  Separates signals that overlap only partly in time and frequency, even more of them than there are sensors: speech, or transmitters whose bands or bursts differ. The outputs lag by 5 times the FFT size.

  Sources: how many are mixed.

  FFT Size: a power of two from 64 to 4096. For speech, about 60 ms: 512 at 8 kHz, 2048 at 48 kHz.

  Frozen: keeps the present mixing.

  The tags source_start and source_end mark where a source appears and leaves. A new rx_freq tag restarts acquisition. The status port gives each port's SINR and lock, the mixing, and model_fit, which is near 0 when the signals do not suit this method. The command port takes "reset" and "freeze".

  Flush at End: when a finite input ends, also puts out the samples that the block still holds.

file_format: 1
