id: amlss_score_monitor
label: QT GUI Score Monitor
category: '[AMLSS]'
flags: [python]

parameters:
- id: title
  label: Title
  dtype: string
  default: Scores
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- id: scores
  domain: message

templates:
  imports: from gnuradio import amlss
  make: |-
    <% win = 'self._%s_win' % id %>\
    amlss.score_monitor(${title})
    ${win} = self.${id}.qwidget()
    ${gui_hint() % win}

documentation: |-
  Shows a Scorer's results as they come: each source's port, SINR, symbol errors and changes of port. "Now" is the last 16384 samples or so; the rest count from the start or the last reset.

file_format: 1
