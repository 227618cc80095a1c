id: amlss_status_monitor
label: QT GUI Separator Monitor
category: '[AMLSS]'
flags: [python]

parameters:
- id: positions
  label: Positions (wavelengths)
  dtype: raw
  default: '[]'
  hide: ${ 'none' if len(positions) else 'part' }
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- id: status
  domain: message

asserts:
- ${ len(positions) != 1 and len(positions) <= 32 }

templates:
  imports: from gnuradio import amlss
  make: |-
    <% win = 'self._%s_win' % id %>\
    amlss.status_monitor((${positions}))
    ${win} = self.${id}.qwidget()
    ${gui_hint() % win}

documentation: |-
  Lists each transmitter with its state, its SINR and the last 30 seconds of that, and on a whole band its frequency and width. Feed it from a separator's status port, or through a Bearing Estimator to add the bearings, a compass and the beam patterns.

  Positions: in wavelengths, for beam patterns without a Bearing Estimator. On a real array the patterns are true only behind a calibrated one.

file_format: 1
