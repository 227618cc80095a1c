id: amlss_wideband_cc
label: Wideband Separator
category: '[AMLSS]'
flags: [python, cpp]

parameters:
- id: num_antennas
  label: Antennas
  dtype: int
  default: '4'
- id: num_sources
  label: Ports
  dtype: int
  default: '4'
- id: decimation
  label: Decimation
  dtype: int
  default: '1'
- id: sample_rate
  label: Sample Rate (Hz)
  dtype: real
  default: samp_rate
- id: frequency
  label: Frequency (Hz)
  dtype: real
  default: '0'
- id: pins
  label: Pinned Frequencies (Hz)
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(pins) else 'part' }
- id: lookahead
  label: Look-ahead (samples)
  dtype: int
  default: '36864'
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
  default: '131072'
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
  optional: true
- id: status
  domain: message
  optional: true

asserts:
- ${ 1 <= num_antennas <= 32 }
- ${ 1 <= num_sources <= 64 }
- ${ 1 <= decimation <= 1024 }
- ${ sample_rate > 0 }
- ${ len(pins) <= num_sources }
- ${ 0 <= lookahead <= 786432 }
- ${ status_interval >= 1 }

templates:
  imports: from gnuradio import amlss
  make: |-
    amlss.wideband_cc(${num_antennas}, ${num_sources}, ${decimation}, ${sample_rate}, ${frequency}, ${lookahead})
    self.${id}.set_pinned_frequencies(${pins})
    self.${id}.set_flush(${flush})
    self.${id}.set_frozen(${frozen})
    self.${id}.set_status_interval(${status_interval})
  callbacks:
  - set_sample_rate(${sample_rate})
  - set_frequency(${frequency})
  - set_pinned_frequencies(${pins})
  - set_frozen(${frozen})
  - set_status_interval(${status_interval})

cpp_templates:
  includes: ['#include <gnuradio/amlss/wideband_cc.h>']
  declarations: 'amlss::wideband_cc::sptr ${id};'
  make: |-
    this->${id} = amlss::wideband_cc::make(${num_antennas}, ${num_sources}, ${decimation}, ${sample_rate}, ${frequency}, ${lookahead});
    this->${id}->set_pinned_frequencies({${str(pins).strip('[]()')}});
    this->${id}->set_flush(${flush});
    this->${id}->set_frozen(${frozen});
    this->${id}->set_status_interval(${status_interval});
  callbacks:
  - set_sample_rate(${sample_rate})
  - set_frequency(${frequency})
  - set_frozen(${frozen})
  - set_status_interval(${status_interval})
  link: ['gnuradio::gnuradio-amlss']
  packages: ['gnuradio-amlss']
  translations:
    'True': 'true'
    'False': 'false'

documentation: |-
  Finds every transmitter in the band and gives each a port of its own, at unit power. There may be many more transmitters than antennas, as long as no more than the antennas overlap at one frequency.

  Ports: the most transmitters at once. Connect them from the first on; the rest may stay open, and the status still describes them.

  Decimation: at 1, a port holds its transmitter where it was in the band. Above 1, the transmitter is moved to 0 Hz, ready for a demodulator.

  Sample Rate and Frequency: of the inputs. The tags rx_rate and rx_freq take their place.

  Pinned Frequencies: such as [145.5e6], which keeps port 0 for the transmitter there. A Bearing Estimator's command port pins a port to a bearing.

  Look-ahead: delays the outputs, so that a transmitter is separated from its first sample.

  The tags source_start, source_id, source_freq and source_width mark each transmitter. The status port gives each one's state, SINR, frequency and width.

  Flush at End: when a finite input ends, also puts out the samples that the block still holds.

file_format: 1
