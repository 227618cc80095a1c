#pragma once

#include <gnuradio/amlss/spectral_blk.h>
