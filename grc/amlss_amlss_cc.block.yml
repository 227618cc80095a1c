id: amlss_amlss_cc
label: AMLSS (sample by sample)
category: '[AMLSS]/Sample-by-Sample Rules'
flags: [python, cpp]

parameters:
- id: num_antennas
  label: Antennas
  dtype: int
  default: '4'
- id: num_sources
  label: Sources
  dtype: int
  default: '2'
- id: learning_rate
  label: Learning Rate (per sample)
  dtype: real
  default: '0.01'
- id: initial_mixing
  label: Initial Mixing
  dtype: raw
  default: '[]'
  hide: part
- id: track_subspace
  label: Track Subspace
  dtype: bool
  default: 'True'
- id: score
  label: Sources Are
  dtype: enum
  options: [sub_gaussian, super_gaussian]
  option_labels: ['Sub-Gaussian (PSK, QAM, FM)', 'Super-Gaussian (speech, spiky)']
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
- ${ 1 <= num_antennas <= 32 }
- ${ 1 <= num_sources <= num_antennas }
- ${ 0 <= learning_rate <= 1 }
- ${ len(initial_mixing) in (0, num_antennas) }
- ${ set(map(len, initial_mixing)) <= {num_sources} }
- ${ status_interval >= 1 }

templates:
  imports: from gnuradio import amlss
  make: |-
    amlss.amlss_cc(${num_antennas}, ${num_sources}, ${learning_rate}, (${initial_mixing}), ${track_subspace}, "${score}")
    self.${id}.set_frozen(${frozen})
    self.${id}.set_status_interval(${status_interval})
  callbacks:
  - set_learning_rate(${learning_rate})
  - set_frozen(${frozen})
  - set_status_interval(${status_interval})

cpp_templates:
  includes: ['#include <gnuradio/amlss/amlss_cc.h>']
  declarations: 'amlss::amlss_cc::sptr ${id};'
  make: |-
    <% rows = ['{%s}' % ', '.join('{%r, %r}' % (complex(z).real, complex(z).imag) for z in row) for row in initial_mixing()] %>\
    this->${id} = amlss::amlss_cc::make(${num_antennas}, ${num_sources}, ${learning_rate}, {${', '.join(rows)}}, ${track_subspace}, "${score}");
    this->${id}->set_frozen(${frozen});
    this->${id}->set_status_interval(${status_interval});
  callbacks:
  - set_learning_rate(${learning_rate})
  - set_frozen(${frozen})
  - set_status_interval(${status_interval})
  link: ['gnuradio::gnuradio-amlss']
  packages: ['gnuradio-amlss']
  translations:
    'True': 'true'
    'False': 'false'

documentation: |-
  AMLSS, equations (35) and (36) of Choi et al.: learns the mixing matrix. It is for study and comparison; the Blind Separator needs no tuning and does better.

  Learning Rate: a higher one is quicker and noisier. 0.001 to 0.01 suits most scenes.

  Initial Mixing: one row for each antenna. Left empty, the rule starts in the signal subspace of the first 256 samples, and is silent until then.

  Track Subspace: keeps the residual term that the printed rule drops. Without it, the rule cannot leave the column space that it starts in.

  The rule does not count the sources: give their true number. The status port gives each port's SINR and lock, and the matrices. The command port takes "reset", "freeze" and "demixing".

file_format: 1
