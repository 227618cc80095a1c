id: amlss_scorer_c
label: Scorer
category: '[AMLSS]'
flags: [python, cpp]

parameters:
- id: num_sources
  label: Sources
  dtype: int
  default: '2'
- id: num_ports
  label: Ports
  dtype: int
  default: '2'
- id: constellation
  label: Constellation Object
  dtype: raw
  default: None
  hide: part
- id: samples_per_symbol
  label: Samples/Symbol
  dtype: int
  default: '1'
  hide: ${ 'part' if samples_per_symbol == 1 else 'none' }
- id: excess_bw
  label: Excess BW
  dtype: real
  default: '0.35'
  hide: ${ 'all' if samples_per_symbol == 1 else 'part' }
- id: max_delay
  label: Max Delay (samples)
  dtype: int
  default: '4096'
  hide: part
- id: piece
  label: Piece (symbols)
  dtype: int
  default: '0'
  hide: part
- id: skip
  label: Skip (samples)
  dtype: int
  default: '0'
  hide: part
- id: print_report
  label: Print at the End
  dtype: bool
  default: 'True'
  hide: part

inputs:
- label: sent
  domain: stream
  dtype: complex
  multiplicity: ${ num_sources }
- label: port
  domain: stream
  dtype: complex
  multiplicity: ${ num_ports }
- id: reset
  domain: message
  optional: true

outputs:
- id: scores
  domain: message
  optional: true

asserts:
- ${ 1 <= num_sources <= 64 }
- ${ 1 <= num_ports <= 64 }
- ${ constellation is None or hasattr(constellation, 'points') }
- ${ 1 <= samples_per_symbol <= 256 }
- ${ 0 <= excess_bw <= 1 }
- ${ 0 <= max_delay <= 2 ** 21 }
- ${ piece == 0 or 4 <= piece and piece * samples_per_symbol <= 16384 }
- ${ skip >= 0 }

templates:
  imports: from gnuradio import amlss
  make: |-
    <% points = '[]' if constellation() is None else '%s.points()' % constellation %>\
    amlss.scorer_c(${num_sources}, ${num_ports}, ${points}, ${samples_per_symbol}, ${excess_bw}, ${max_delay}, ${piece}, ${skip}, ${print_report})
    self.${id}.set_block_alias('${id}')

cpp_templates:
  includes: ['#include <gnuradio/amlss/scorer_c.h>']
  declarations: 'amlss::scorer_c::sptr ${id};'
  make: |-
    <% points = '{}' if constellation() is None else '%s->points()' % constellation %>\
    this->${id} = amlss::scorer_c::make(${num_sources}, ${num_ports}, ${points}, ${samples_per_symbol}, ${excess_bw}, ${max_delay}, ${piece}, ${skip}, ${print_report});
  link: ['gnuradio::gnuradio-amlss']
  packages: ['gnuradio-amlss']
  translations:
    'True': 'true'
    'False': 'false'

documentation: |-
  Scores a separator against what was sent. Connect the signals that go into the channel to "sent", and the separator's outputs, in any order, to "port". It finds each signal's port, removes the delay, the carrier offset and the gain, and gives the SINR, the symbol errors and the changes of port.

  Constellation Object: the ID of the Constellation Object that was sent, or None to count no symbols. Above one sample per symbol, the pulses must be root-raised cosines, as the Constellation Modulator's are.

  Piece: a port's gain and phase may move along a new straight line every so many symbols. 0 takes 128, and finds the length of a symbol from the bandwidth. In fast fading, give about a fifteenth of the symbol rate over the Doppler, but 16 or more.

  Skip: leaves out the start, while the separator acquires.

  The scores port feeds a QT GUI Score Monitor. Any message on reset clears the totals.

file_format: 1
