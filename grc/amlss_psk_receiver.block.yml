id: amlss_psk_receiver
label: PSK Receiver
category: '[AMLSS]'
flags: [python]

parameters:
- id: constellation
  label: Constellation
  dtype: raw
  default: digital.constellation_dqpsk()
- id: samples_per_symbol
  label: Samples per Symbol
  dtype: real
  default: '4'
- id: excess_bw
  label: Excess Bandwidth
  dtype: real
  default: '0.35'
- id: differential
  label: Differential
  dtype: bool
  default: 'True'
- id: max_offset
  label: Max Offset (cycles/symbol)
  dtype: real
  default: '0.01'
  hide: part
- id: timing_bandwidth
  label: Timing Loop (rad/symbol)
  dtype: real
  default: '0.02'
  hide: part
- id: carrier_bandwidth
  label: Carrier Loop (rad/symbol)
  dtype: real
  default: '0.04'
  hide: part

inputs:
- domain: stream
  dtype: complex

outputs:
- label: bits
  domain: stream
  dtype: byte
  optional: true
- label: symbols
  domain: stream
  dtype: complex
  optional: true

asserts:
- ${ 2 <= samples_per_symbol <= 256 }
- ${ 0.1 <= excess_bw <= 1 }
- ${ 0 <= max_offset <= 0.25 }
- ${ 1e-4 <= timing_bandwidth <= 0.2 }
- ${ 1e-4 <= carrier_bandwidth <= 0.2 }

templates:
  imports: |-
    from gnuradio import amlss
    from gnuradio import digital
  make: amlss.psk_receiver(${constellation}, ${samples_per_symbol}, ${excess_bw}, ${differential}, ${max_offset}, ${timing_bandwidth}, ${carrier_bandwidth})

documentation: |-
  Receives what the Constellation Modulator sends: matched filter, timing and carrier recovery, and differential decoding. Put one behind each port of a separator. It takes any level, waits through silence, and locks again when the source returns.

  Constellation: BPSK, QPSK or 8-PSK. With Differential on, its points must go round the circle in order, as those of DQPSK do.

  Max Offset: the largest carrier offset, over the symbol rate. Above 0.02 for QPSK a band-edge loop is added, which takes some thousands of symbols to settle.

  The bits come one to a byte. The symbols have unit power.

file_format: 1
