#pragma once

#include <gnuradio/amlss/nonsparse_blk.h>
