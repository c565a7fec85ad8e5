package native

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
