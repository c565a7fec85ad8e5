package native

import "runtime"

func cacheType() uint64
func cleanData(start, end, line uintptr)
func invalidateInstructions(start, end, line uintptr)

// flushInstructions makes code that has just been written visible to every
// core's instruction fetch. Arm's caches do not see to that themselves.
func flushInstructions(start uintptr, size int) {
	end := start + uintptr(size)
	if runtime.GOOS == "darwin" {
		// Reading CTR_EL0 would trap. This is what sys_icache_invalidate does,
		// with the barriers between runs of lines that some processors need.
		const line, run = 64, 16 * 64
		for ; start < end; start += run {
			invalidateInstructions(start, min(start+run, end), line)
		}
		return
	}
	const dataIsCoherent, instructionsAreCoherent = 1 << 28, 1 << 29
	ctr := cacheType()
	dataLine, instructionLine := uintptr(4)<<(ctr>>16&15), uintptr(4)<<(ctr&15)
	if ctr&dataIsCoherent == 0 {
		cleanData(start, end, dataLine)
	}
	if ctr&instructionsAreCoherent != 0 {
		instructionLine = uintptr(size) // only the barriers are needed
	}
	invalidateInstructions(start, end, instructionLine)
}
