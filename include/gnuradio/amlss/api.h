#pragma once

#include <gnuradio/attributes.h>

#ifdef gnuradio_amlss_EXPORTS
#define AMLSS_API __GR_ATTR_EXPORT
#else
#define AMLSS_API __GR_ATTR_IMPORT
#endif
