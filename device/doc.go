// Package device holds the drivers: cuda, opencl and opengl. Import one for its
// side effect, and pick it with WEFT_DEVICE or weft.Open. The package itself is
// empty; its tests run on every device that is installed.
package device
