id: amlss_status_monitor
label: QT GUI Separator Monitor
category: '[AMLSS]'
flags: [python]

parameters:
- id: positions
  label: Positions (wavelengths)
  dtype: raw
  default: amlss.linear_array(4, 0.5)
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
  Shows each port's lock and estimated SINR, and its beam pattern with the nulls on the other sources. Feed it from a separator's status port, or through a Bearing Estimator to see the bearings too.

  Positions: as for the Bearing Estimator; [] leaves out the patterns. On a real array the patterns are true only behind a calibrated Bearing Estimator.

file_format: 1
