package native

import "unsafe"

// Call runs the code at entry on a frame in the heap. It counts as a system
// call, so the collector and the scheduler do not wait for it.
//
//go:noescape
func Call(entry uintptr, frame unsafe.Pointer) (status uint64)

// CallBrief runs the code at entry on a frame on the stack. It is several times
// cheaper than Call, but nothing can preempt it. It fills in the details
// unless the status is zero.
//
//go:noescape
func CallBrief(entry uintptr, record unsafe.Pointer, details *Details) (status uint64)

// Pause tells the processor that the caller is spinning.
func Pause()

func cpuid(leaf, subleaf uint32) (eax, ebx, ecx uint32)

// DataCaches returns the bytes in the first three levels of cache, or zeros.
// Intel and AMD describe their caches in one format, at different leaves.
func DataCaches() (levels [3]int) {
	const none, instructions, mostCaches = 0, 2, 8
	for _, leaf := range []uint32{4, 0x8000001D} {
		if highest, _, _ := cpuid(leaf&0x80000000, 0); highest < leaf || levels[0] != 0 {
			continue
		}
		for i := range uint32(mostCaches) {
			eax, ebx, sets := cpuid(leaf, i)
			kind, level := eax&31, int(eax>>5&7)
			if kind == none {
				break
			}
			if kind != instructions && 1 <= level && level <= len(levels) {
				ways, partitions, line := ebx>>22+1, ebx>>12&0x3ff+1, ebx&0xfff+1
				levels[level-1] = int(ways*partitions*line) * int(sets+1)
			}
		}
	}
	return levels
}

// IsIntel reports whether the processor's vendor is "GenuineIntel".
func IsIntel() bool {
	_, vendor, _ := cpuid(0, 0)
	return vendor == 'G'|'e'<<8|'n'<<16|'u'<<24
}
