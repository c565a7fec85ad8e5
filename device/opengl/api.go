package opengl

// This file binds EGL and OpenGL.

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/weft-go/weft/device/internal/library"
	"github.com/weft-go/weft/internal/host"
)

// Constants of egl.h and eglext.h.
const (
	openGLAPI           = 0x30a2
	devicePlatform      = 0x313f
	surfacelessPlatform = 0x31dd
	majorVersion        = 0x3098
	minorVersion        = 0x30fb
	profileMask         = 0x30fd
	coreProfile         = 1
	endOfList           = 0x3038
)

// Constants of glcorearb.h.
const (
	outOfMemory = 0x0505

	rendererName   = 0x1f01
	versionName    = 0x1f02
	extensionName  = 0x1f03
	extensionCount = 0x821d
	maxBlockSize   = 0x90de

	storageBuffer = 0x90d2
	copySource    = 0x8f36 // GL_COPY_READ_BUFFER
	copyTarget    = 0x8f37
	streamDraw    = 0x88e0
	streamRead    = 0x88e1
	staticCopy    = 0x88e6
	oneWord       = 0x8236 // GL_R32UI
	redInteger    = 0x8d94
	unsignedInt   = 0x1405

	computeShader = 0x91b9
	linkStatus    = 0x8b82
	allBarriers   = 0xffffffff
)

// api holds the functions of EGL and OpenGL 4.3 that the driver needs.
type api struct {
	lookUp, initialize, bindAPI, newContext, destroyContext, makeCurrent library.Func
	queryDevices, platformDisplay                                        library.Func

	getError, getString, getStringAt, getInteger, finish, flush, barrier        library.Func
	newBuffers, deleteBuffers, bind, bindAt, reserve, read, copy, clear         library.Func
	newProgram, programStatus, programLog, deleteProgram, use, findUniform, run library.Func
	setWord, setPairs                                                           library.Func
}

func (a *api) load() error {
	err := library.Load("libEGL.so.1", map[string]*library.Func{
		"eglGetProcAddress": &a.lookUp,
		"eglInitialize":     &a.initialize,
		"eglBindAPI":        &a.bindAPI,
		"eglCreateContext":  &a.newContext,
		"eglDestroyContext": &a.destroyContext,
		"eglMakeCurrent":    &a.makeCurrent,
	})
	if err != nil {
		return err
	}
	a.queryDevices = a.find("eglQueryDevicesEXT") // Mesa serves without it
	for name, f := range map[string]*library.Func{
		"eglGetPlatformDisplayEXT": &a.platformDisplay,
		"glGetError":               &a.getError,
		"glGetString":              &a.getString,
		"glGetStringi":             &a.getStringAt,
		"glGetInteger64v":          &a.getInteger,
		"glFlush":                  &a.flush,
		"glFinish":                 &a.finish,
		"glMemoryBarrier":          &a.barrier,
		"glGenBuffers":             &a.newBuffers,
		"glDeleteBuffers":          &a.deleteBuffers,
		"glBindBuffer":             &a.bind,
		"glBindBufferBase":         &a.bindAt,
		"glBufferData":             &a.reserve,
		"glGetBufferSubData":       &a.read,
		"glCopyBufferSubData":      &a.copy,
		"glClearBufferSubData":     &a.clear,
		"glCreateShaderProgramv":   &a.newProgram,
		"glGetProgramiv":           &a.programStatus,
		"glGetProgramInfoLog":      &a.programLog,
		"glDeleteProgram":          &a.deleteProgram,
		"glUseProgram":             &a.use,
		"glGetUniformLocation":     &a.findUniform,
		"glUniform1ui":             &a.setWord,
		"glUniform2uiv":            &a.setPairs,
		"glDispatchCompute":        &a.run,
	} {
		if *f = a.find(name); *f == 0 {
			return fmt.Errorf("no driver is installed that has %s", name)
		}
	}
	return nil
}

func (a *api) find(name string) library.Func {
	return library.Func(a.lookUp.Call(uintptr(unsafe.Pointer(library.String(name)))))
}

// check returns the error of the commands since the last check.
func (a *api) check(doing string) (err error) {
	const kinds = 8 // of error, each with a flag that must be read to be cleared
	for range kinds {
		switch code := uint32(a.getError.Call()); code {
		case 0:
			return err
		case outOfMemory:
			err = errors.Join(err, fmt.Errorf("%s: %w", doing, host.ErrOutOfMemory))
		default:
			err = errors.Join(err, fmt.Errorf("%s (OpenGL error %#x)", doing, code))
		}
	}
	return err
}

func (a *api) number(property uintptr) (n uint64) {
	a.getInteger.Call(property, uintptr(unsafe.Pointer(&n)))
	return n
}

func succeeded(eglBoolean uintptr) bool { return uint32(eglBoolean) != 0 }
