// Puts OpenCL's calls among those that fail in turn, as if the driver were out of memory.
#pragma once

/// Loads OpenCL, and comes between tenview and it.
void intercept_opencl(void);

/// If set, is called whenever tenview is about to wait for the driver.
extern void (*before_waiting)(void);

/// The references to OpenCL's objects that tenview holds. A leak checker cannot see these.
long opencl_references(void);
