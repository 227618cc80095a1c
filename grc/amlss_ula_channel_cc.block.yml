id: amlss_ula_channel_cc
label: Array Channel
category: '[AMLSS]'
flags: [python, cpp]

parameters:
- id: num_antennas
  label: Antennas
  dtype: int
  default: '4'
- id: angles_deg
  label: Angles (degrees)
  dtype: real_vector
  default: '[0, 20]'
- id: snr_db
  label: SNR (dB)
  dtype: real
  default: '20'
- id: samp_rate
  label: Sample Rate (Hz)
  dtype: real
  default: '1'
  hide: ${ 'part' if samp_rate == 1 else 'none' }
- id: spacing
  label: Spacing (wavelengths)
  dtype: real
  default: '0.5'
  hide: ${ 'all' if len(positions) else 'part' }
- id: positions
  label: Positions (wavelengths)
  dtype: raw
  default: '[]'
  hide: part
- id: seed
  label: Seed
  dtype: int
  default: '0'
  hide: part
- id: source_gains_db
  label: Source Gains (dB)
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(source_gains_db) else 'part' }
- id: oracle
  label: Oracle's Outputs
  dtype: bool
  default: 'False'
  hide: part
- id: dopplers
  label: Dopplers (Hz)
  category: Fading
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(dopplers) else 'part' }
- id: k_factors
  label: K Factors
  category: Fading
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(k_factors) else 'part' }
- id: spreads_deg
  label: Spreads (degrees)
  category: Fading
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(spreads_deg) else 'part' }
- id: delay_profile
  label: Delay Profile
  category: Fading
  dtype: enum
  default: flat
  options: [flat, EPA, EVA, ETU]
  option_labels: [Flat, EPA, EVA, ETU]
  hide: ${ 'part' if str(delay_profile) == 'flat' else 'none' }
- id: angle_rates
  label: Motion (degrees/s)
  category: Flaws
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(angle_rates) else 'part' }
- id: carrier_offsets
  label: Carrier Offsets (Hz)
  category: Flaws
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(carrier_offsets) else 'part' }
- id: clock_offsets_ppm
  label: Clock Offsets (ppm)
  category: Flaws
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(clock_offsets_ppm) else 'part' }
- id: echoes
  label: Echoes
  category: Flaws
  dtype: raw
  default: '[]'
  hide: ${ 'none' if len(echoes) else 'part' }
- id: antenna_gains_db
  label: Antenna Gains (dB)
  category: Flaws
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(antenna_gains_db) else 'part' }
- id: antenna_phases_deg
  label: Antenna Phases (degrees)
  category: Flaws
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(antenna_phases_deg) else 'part' }
- id: antenna_delays
  label: Antenna Delays (s)
  category: Flaws
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(antenna_delays) else 'part' }
- id: dc_offsets
  label: DC Offsets
  category: Flaws
  dtype: complex_vector
  default: '[]'
  hide: ${ 'none' if len(dc_offsets) else 'part' }
- id: impulse_rate
  label: Impulses (per s)
  category: Flaws
  dtype: real
  default: '0'
  hide: ${ 'none' if impulse_rate else 'part' }
- id: impulse_power_db
  label: Impulse Power (dB)
  category: Flaws
  dtype: real
  default: '30'
  hide: ${ 'none' if impulse_rate else 'part' }
- id: iq_gains_db
  label: IQ Gain Errors (dB)
  category: Flaws
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(iq_gains_db) else 'part' }
- id: iq_phases_deg
  label: IQ Phase Errors (degrees)
  category: Flaws
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(iq_phases_deg) else 'part' }
- id: full_scales
  label: ADC Full Scales
  category: Flaws
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(full_scales) else 'part' }
- id: adc_bits
  label: ADC Bits
  category: Flaws
  dtype: real_vector
  default: '[]'
  hide: ${ 'none' if len(adc_bits) else 'part' }

inputs:
- label: src
  domain: stream
  dtype: complex
  multiplicity: ${ len(angles_deg) }

outputs:
- label: ant
  domain: stream
  dtype: complex
  multiplicity: ${ num_antennas }
- label: oracle
  domain: stream
  dtype: complex
  multiplicity: ${ len(angles_deg) }
  hide: ${ not oracle }

asserts:
- ${ 1 <= num_antennas <= 32 }
- ${ 1 <= len(angles_deg) <= 32 }
- ${ max(map(abs, angles_deg), default=0) <= (360 if len(positions) else 90) }
- ${ snr_db >= -120 }
- ${ spacing > 0 }
- ${ len(positions) in (0, num_antennas) }
- ${ set(map(len, positions)) <= {2} }
- ${ len(source_gains_db) in (0, 1, len(angles_deg)) }
- ${ len(angle_rates) in (0, 1, len(angles_deg)) }
- ${ len(carrier_offsets) in (0, 1, len(angles_deg)) }
- ${ len(antenna_gains_db) in (0, 1, num_antennas) }
- ${ len(antenna_phases_deg) in (0, 1, num_antennas) }
- ${ len(antenna_delays) in (0, 1, num_antennas) }
- ${ len(dc_offsets) in (0, 1, num_antennas) }
- ${ max(map(abs, angle_rates), default=0) <= 0.1 * samp_rate }
- ${ max(map(abs, carrier_offsets), default=0) <= samp_rate / 2 }
- ${ set(map(len, echoes)) <= {4} }
- ${ 0 <= min(antenna_delays, default=0) and max(antenna_delays, default=0) * samp_rate <= 65536 }
- ${ 0 <= impulse_rate <= samp_rate }
- ${ samp_rate > 0 }
- ${ 0 <= min(dopplers, default=0) and max(dopplers, default=0) <= samp_rate / 2 }
- ${ set(map(len, (dopplers, k_factors, spreads_deg, clock_offsets_ppm))) <= {0, 1, len(angles_deg)} }
- ${ str(delay_profile) == 'flat' or samp_rate != 1 }
- ${ max(map(abs, clock_offsets_ppm), default=0) <= 1000 }
- ${ set(map(len, (iq_gains_db, iq_phases_deg, full_scales, adc_bits))) <= {0, 1, num_antennas} }
- ${ len(full_scales) > 0 or not any(adc_bits) }

templates:
  imports: from gnuradio import amlss
  make: |-
    amlss.ula_channel_cc(${num_antennas}, (${angles_deg}), ${snr_db}, ${spacing}, ${seed}, (${positions}), ${oracle})
    self.${id}.set_sample_rate(${samp_rate})
    self.${id}.set_source_gains_db((${source_gains_db}))
    self.${id}.set_angle_rates((${angle_rates}))
    self.${id}.set_carrier_offsets((${carrier_offsets}))
    self.${id}.set_echoes((${echoes}))
    self.${id}.set_antenna_gains_db((${antenna_gains_db}))
    self.${id}.set_antenna_phases_deg((${antenna_phases_deg}))
    self.${id}.set_antenna_delays((${antenna_delays}))
    self.${id}.set_dc_offsets((${dc_offsets}))
    self.${id}.set_impulse_rate(${impulse_rate})
    self.${id}.set_impulse_power_db(${impulse_power_db})
    self.${id}.set_fading((${dopplers}), (${k_factors}), (${spreads_deg}))
    self.${id}.set_clock_offsets_ppm((${clock_offsets_ppm}))
    self.${id}.set_iq_imbalance((${iq_gains_db}), (${iq_phases_deg}))
    self.${id}.set_adc((${full_scales}), (${adc_bits}))
    self.${id}.set_delay_profiles(['${delay_profile}'])
  callbacks:
  - set_sample_rate(${samp_rate})
  - set_fading((${dopplers}), (${k_factors}), (${spreads_deg}))
  - set_clock_offsets_ppm((${clock_offsets_ppm}))
  - set_iq_imbalance((${iq_gains_db}), (${iq_phases_deg}))
  - set_adc((${full_scales}), (${adc_bits}))
  - set_angles((${angles_deg}))
  - set_snr_db(${snr_db})
  - set_source_gains_db((${source_gains_db}))
  - set_angle_rates((${angle_rates}))
  - set_carrier_offsets((${carrier_offsets}))
  - set_echoes((${echoes}))
  - set_antenna_gains_db((${antenna_gains_db}))
  - set_antenna_phases_deg((${antenna_phases_deg}))
  - set_antenna_delays((${antenna_delays}))
  - set_dc_offsets((${dc_offsets}))
  - set_impulse_rate(${impulse_rate})
  - set_impulse_power_db(${impulse_power_db})

cpp_templates:
  includes: ['#include <gnuradio/amlss/ula_channel_cc.h>']
  declarations: 'amlss::ula_channel_cc::sptr ${id};'
  make: |-
    <%
        def braced(value):
            if isinstance(value, complex):
                return 'gr_complexd(%r, %r)' % (float(value.real), float(value.imag))
            if hasattr(value, '__len__'):
                return '{%s}' % ', '.join(map(braced, value))
            return str(value).replace('inf', 'INFINITY')
    %>\
    this->${id} = amlss::ula_channel_cc::make(${num_antennas}, ${braced(angles_deg())}, ${snr_db}, ${spacing}, ${seed}, ${braced(positions())}, ${'true' if oracle() else 'false'});
    this->${id}->set_sample_rate(${samp_rate});
    this->${id}->set_source_gains_db(${braced(source_gains_db())});
    this->${id}->set_angle_rates(${braced(angle_rates())});
    this->${id}->set_carrier_offsets(${braced(carrier_offsets())});
    this->${id}->set_echoes(${braced(echoes())});
    this->${id}->set_antenna_gains_db(${braced(antenna_gains_db())});
    this->${id}->set_antenna_phases_deg(${braced(antenna_phases_deg())});
    this->${id}->set_antenna_delays(${braced(antenna_delays())});
    this->${id}->set_dc_offsets(${braced(dc_offsets())});
    this->${id}->set_impulse_rate(${impulse_rate});
    this->${id}->set_impulse_power_db(${impulse_power_db});
    this->${id}->set_fading(${braced(dopplers())}, ${braced(k_factors())}, ${braced(spreads_deg())});
    this->${id}->set_clock_offsets_ppm(${braced(clock_offsets_ppm())});
    this->${id}->set_iq_imbalance(${braced(iq_gains_db())}, ${braced(iq_phases_deg())});
    this->${id}->set_adc(${braced(full_scales())}, ${braced(adc_bits())});
    this->${id}->set_delay_profiles({"${delay_profile}"});
  callbacks:
  - set_snr_db(${snr_db})
  - set_impulse_rate(${impulse_rate})
  - set_impulse_power_db(${impulse_power_db})
  link: ['gnuradio::gnuradio-amlss']
  packages: ['gnuradio-amlss']

documentation: |-
  Simulates an antenna array: one input for each angle, one output for each antenna. Antenna k sees a source at angle a from broadside with the gain exp(-j 2 pi spacing k sin a).

  SNR: of a unit-power source at one antenna, over the sampled band. The same seed gives the same noise and fading.

  Sample Rate: what the hertz and seconds here refer to. At 1, they are cycles per sample and samples.

  Dopplers: turn on fading with Clarke's spectrum. A Doppler is the speed over the wavelength, such as 42 Hz for 50 km/h at 915 MHz. K Factors: steady over scattered power, not in dB; none for Rayleigh. Spreads: the RMS spread of the rays' angles; with none, the antennas fade independently. Delay Profile: 3GPP's multipath, which needs the Sample Rate.

  Oracle's Outputs: one more output for each source, from the beamformer that knows the channel. Score them beside a separator's with a Scorer.

  Positions: an (x, y) for each antenna, in place of the line. 0 degrees is +y, and 90 degrees is -x.

  A list takes one value for each source or antenna, one for all, or none.

  Echoes: further paths, each (source, angle in degrees, delay in seconds, complex gain), such as [(0, -40, 2.6e-6, 0.5j)].

  Antenna Gains scale the noise too. Fractional Antenna Delays make the outputs 16 samples later, and so do fractional echoes or a Delay Profile, and Clock Offsets.

  ADC: I and Q are clipped at the full scale and, with Bits, quantised.

  Impulses hit all antennas at once. Their power is relative to a unit-power source.

  All but the array, the seed, the profile and the oracle may change while it runs.

file_format: 1
