/* Two commands that crash PoCL on an image that lies in a buffer. These stand-ins have the
 * signatures of OpenCL's own, and work on the buffer for such an image. */
#pragma once

#include "base/base.h"

__typeof__(clEnqueueCopyImageToBuffer) copy_image_to_buffer;
__typeof__(clEnqueueFillImage) fill_image;
